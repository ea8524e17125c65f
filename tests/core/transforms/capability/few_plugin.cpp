// A backend with a few float32 kernels, some of which judge each call.
#include <opdock/plugin.hpp>

#include <cmath>

using namespace opdock::plugin;

namespace {

void copy(Call& /*call*/, In src, Out out) {
  map<float>(out, src, [](float x) { return x; });
}

void add(Call& /*call*/, In self, In other, Scalar alpha, Out out) {
  map<float>(out, self, other, [&](float x, float y) { return x + (alpha.as<float>() * y); });
}

void mul(Call& /*call*/, In self, In other, Out out) {
  map<float>(out, self, other, [](float x, float y) { return x * y; });
}

void sigmoid(Call& /*call*/, In self, Out out) {
  map<float>(out, self, [](float x) { return 1 / (1 + std::exp(-x)); });
}

void relu(Call& /*call*/, In self, Out out) {
  map<float>(out, self, [](float x) { return x < 0 ? 0 : x; });
}

void bmm(Call& /*call*/, In self, In mat2, Out out) {
  const int64_t rows = self.size(1);
  const int64_t inner = self.size(2);
  const int64_t columns = mat2.size(2);
  for (int64_t i = 0; i < out.numel(); ++i) {
    const float* row = self.data<float>() + (i / columns * inner);
    const float* column = mat2.data<float>() + (i / columns / rows * inner * columns) + i % columns;
    float sum = 0;
    for (int64_t k = 0; k < inner; ++k) sum += row[k] * column[k * columns];
    out.data<float>()[i] = sum;
  }
}

bool unscaled(Call& /*call*/, In /*self*/, In /*other*/, Scalar alpha, Out /*out*/) {
  return alpha.as<double>() == 1;
}

bool aligned_or_constant(Call& /*call*/, In self, Out /*out*/) {
  return self.is_constant() || reinterpret_cast<uintptr_t>(self.data()) % 16 == 0;
}

bool even_inner_size(Call& /*call*/, In self, In /*mat2*/, Out /*out*/) {
  return self.size(2) % 2 == 0;
}

}  // namespace

OPDOCK_PLUGIN(few, plugin) {
  plugin.impl(aten::copy, copy, {.dtypes = {f32}})
      .impl(aten::add_Tensor, add, {.dtypes = {f32}, .when = unscaled})
      .impl(aten::mul_Tensor, mul, {.dtypes = {f32}})
      .impl(aten::sigmoid, sigmoid, {.dtypes = {f32}})
      .impl(aten::relu, relu, {.dtypes = {f32}, .when = aligned_or_constant})
      .impl(aten::bmm, bmm, {.dtypes = {f32}, .contiguous = true, .when = even_inner_size});
}
