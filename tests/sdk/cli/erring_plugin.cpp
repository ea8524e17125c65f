// Kernels that are right until the option `fault` says otherwise.
#include <opdock/plugin.hpp>

#include <csignal>
#include <string>

using namespace opdock::plugin;

namespace {

struct State {
  std::string fault;
  int relu_calls = 0;
};

void relu(Call& call, In self, Out out) {
  auto& state = call.state<State>();
  const auto now = [&](std::string_view fault, int number) {
    return state.fault == fault && state.relu_calls == number;
  };
  ++state.relu_calls;
  if (now("crash", 2)) std::raise(SIGSEGV);
  if (now("exit", 2)) std::exit(0);
  if (now("error", 1)) fail(OPDOCK_INTERNAL, "the unit is on fire");
  if (now("wrong-then-error", 3)) fail(OPDOCK_INTERNAL, "the unit is on fire");
  const bool wrong = now("third-call", 3) || now("second-run", 20) || now("wrong-then-error", 1);
  const float factor = wrong ? 1.000001F : 1;
  map<float>(out, self, [factor](float x) { return x < 0 ? 0.0F : x * factor; });
}

int64_t offset(In tensor, int64_t b, int64_t i, int64_t j) {
  return (b * tensor.stride(0)) + (i * tensor.stride(1)) + (j * tensor.stride(2));
}

void bmm(Call& call, In self, In mat2, Out out) {
  const std::string& fault = call.state<State>().fault;
  for (int64_t at = 0; at < out.numel(); ++at) {
    const int64_t b = at / out.size(2) / out.size(1);
    const int64_t i = at / out.size(2) % out.size(1);
    const int64_t j = at % out.size(2);
    float sum = 0;
    for (int64_t k = fault == "short-sum" ? 1 : 0; k < self.size(2); ++k) {
      sum += self.data<float>()[offset(self, b, i, k)] * mat2.data<float>()[offset(mat2, b, k, j)];
    }
    out.data<float>()[offset(out, b, i, j)] = sum;
  }
}

void mul(Call& call, In self, In other, Out out) {
  map<float>(out, self, other, [](float x, float y) { return x * y; });
  if (call.state<State>().fault == "changes-input") ++*const_cast<float*>(self.data<float>());
}

}  // namespace

OPDOCK_PLUGIN(erring, plugin) {
  const char* fault = plugin.option("fault");
  plugin.make_state<State>(fault != nullptr ? fault : "");
  plugin.impl(aten::relu, relu, {.dtypes = {f32}});
  plugin.impl(aten::bmm, bmm, {.dtypes = {f32}});
  plugin.impl(aten::mul_Tensor, mul, {.dtypes = {f32}});
}
