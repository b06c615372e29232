// Adds a number to some rows of x, in two launches, with PyTorch's own calls around them.
#include <ATen/ATen.h>

#include "aclrtlaunch_offset_float.h"

namespace demo {

static at::Tensor launched(const at::Tensor& x, float amount) {
    at::Tensor y = at::empty_like(x);
    at_npu::native::OpCommand::RunOpApi("offset", [&]() -> int {
        ACLRT_LAUNCH_KERNEL(offset_float)(1, c10_npu::getCurrentNPUStream().stream(), x.data_ptr(), y.data_ptr(),
                                          uint32_t(x.numel()), amount);
        return 0;
    });
    return y;
}

at::Tensor twice(const at::Tensor& x, c10::optional<at::Tensor> indices, double amount) {
    TORCH_CHECK(x.dim() == 2, "x must have 2 axes, not ", x.dim());
    at::Tensor rows = indices ? x.index({*indices}) : x;
    at::Tensor once = launched(rows.narrow(1, 1, 8).to(at::kFloat), amount);
    TORCH_CHECK(once[0][0].item<float>() == rows[0][1].item<float>() + amount, "the first result is lost");
    return launched(once, amount);
}

}  // namespace demo
