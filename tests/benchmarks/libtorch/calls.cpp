#include <ATen/core/dispatch/Dispatcher.h>
#include <dlfcn.h>

#include "../case.hpp"

namespace bench {
void nothing(const at::Tensor& a, const at::Tensor& b);
}

namespace side {
namespace {

template <class Call>
void add_call_case(const char* name, Call call) {
  benchmark::RegisterBenchmark(name, [call](benchmark::State& state) mutable {
    const Tensor a = zeros({4});
    const Tensor b = zeros({4});
    for ([[maybe_unused]] auto iteration : state) call(a, b);
  })->UseRealTime();
}

}  // namespace

void add_call_cases() {
  if (dlopen(EMPTY_PLUGIN, RTLD_NOW) == nullptr) throw std::runtime_error(dlerror());
  const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("bench::nothing", "");
  add_call_case("call/typed", [](const Tensor& a, const Tensor& b) { bench::nothing(a, b); });
  add_call_case("call/defined at run time",
                [typed = op.typed<void(const Tensor&, const Tensor&)>()](
                    const Tensor& a, const Tensor& b) { typed.call(a, b); });
  add_call_case("call/boxed", [op, stack = c10::Stack()](const Tensor& a, const Tensor& b) mutable {
    stack.emplace_back(a);
    stack.emplace_back(b);
    op.callBoxed(stack);
  });
}

}  // namespace side
