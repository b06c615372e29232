#include <all/of/pytorch.h>

namespace demo {

int64_t doubled(int64_t value) { return 2 * value; }

void unrelated(at::Tensor& x) { Unknown(x); }

void fill(at::Tensor& out_indices, int64_t value) { fill_impl(nullptr, out_indices.data_ptr(), doubled(value)); }

}  // namespace demo

TORCH_LIBRARY(demo, m) {
    m.def("add_twice(Tensor x, float amount=0.25, "
          "*, Tensor? rows=None) -> Tensor");
    m.impl("add_twice", [](const at::Tensor& x, double amount, c10::optional<at::Tensor> rows) {
        return demo::twice(x, rows, 2 * amount);
    });
}
