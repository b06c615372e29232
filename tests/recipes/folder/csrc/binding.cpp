#include <all/of/pytorch.h>

namespace demo {

int64_t doubled(int64_t value) { return 2 * value; }

void unrelated(at::Tensor& x) { Unknown(x); }

void fill(at::Tensor& out_indices, int64_t value) { fill_impl(nullptr, out_indices.data_ptr(), doubled(value)); }

}  // namespace demo
