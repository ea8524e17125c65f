// The kernels of fused.yaml, in float32. The option `wrong` spoils that of scale_shift.
#include <fused/plugin/operators.hpp>
#include <opdock/plugin.hpp>

using namespace opdock::plugin;

namespace {

void leaky(Call& /*call*/, In self, double slope, Out out) {
  map<float>(out, self, [=](float x) { return x > 0 ? x : static_cast<float>(slope * x); });
}

void scale_shift(In input, In weight, In bias, Out out) {
  for (int64_t i = 0; i < out.numel(); ++i) {
    const int64_t column = i % weight.numel();
    const double product = double{input.data<float>()[i]} * weight.data<float>()[column];
    out.data<float>()[i] =
        static_cast<float>(bias ? product + bias.data<float>()[column] : product);
  }
}

void halves(Call& /*call*/, const OpdockValue* args, size_t /*count*/) {
  const In self(args[0].as.tensor);
  const Out low(args[1].as.tensor);
  const Out high(args[2].as.tensor);
  for (int64_t i = 0; i < low.numel(); ++i) {
    low.data<float>()[i] = self.data<float>()[i];
    high.data<float>()[i] = self.data<float>()[low.numel() + i];
  }
}

void row_squares(Call& /*call*/, In self, Out out) {
  const int64_t width = self.numel() / out.numel();
  for (int64_t row = 0; row < out.numel(); ++row) {
    const float* x = self.data<float>() + (row * width);
    float total = 0;
    for (int64_t i = 0; i < width; ++i) total += x[i] * x[i];
    out.data<float>()[row] = total;
  }
}

void secret(Call& /*call*/, In /*self*/, int64_t count, Out out) {
  for (int64_t i = 0; i < out.numel(); ++i) out.data<int32_t>()[i] = static_cast<int32_t>(count);
}

}  // namespace

OPDOCK_PLUGIN(fused, plugin) {
  const bool wrong = plugin.int_option("wrong", 0, 0, 1) != 0;
  const auto maybe_wrong = [wrong](Call& /*call*/, In input, In weight, In bias, Out out) {
    scale_shift(input, weight, wrong ? In(nullptr) : bias, out);
  };
  plugin.define(opdock_fused_schemas)
      .impl(fused::leaky, leaky, {.dtypes = {f32}})
      .impl(fused::scale_shift, maybe_wrong, {.dtypes = {f32}, .contiguous = true})
      .impl(fused::halves, halves, {.dtypes = {f32}, .contiguous = true})
      .impl(fused::row_squares, row_squares, {.dtypes = {f32}, .contiguous = true})
      .impl(fused::secret, secret);
}
