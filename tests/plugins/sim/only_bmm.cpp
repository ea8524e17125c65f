// A plugin for host memory that has one kernel.
#include <opdock/plugin.hpp>

namespace {

using namespace opdock::plugin;

void bmm(Call& /*call*/, In self, In mat2, Out out) {
  const int64_t rows = out.size(1);
  const int64_t columns = out.size(2);
  const int64_t depth = self.size(2);
  for (int64_t row = 0; row < out.size(0) * rows; ++row) {
    const float* left = self.data<float>() + (row * depth);
    const float* right = mat2.data<float>() + (row / rows * depth * columns);
    for (int64_t n = 0; n < columns; ++n) {
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k) sum += double{left[k]} * right[(k * columns) + n];
      out.data<float>()[(row * columns) + n] = static_cast<float>(sum);
    }
  }
}

}  // namespace

OPDOCK_PLUGIN(only_bmm, plugin) {
  plugin.impl(aten::bmm, bmm, {.dtypes = {f32}, .contiguous = true});
}
