#include <bench/ops.hpp>

#include "../case.hpp"

namespace side {
namespace {

template <class Call>
void add_call_case(const char* name, Call call) {
  benchmark::RegisterBenchmark(name, [call](benchmark::State& state) {
    const Tensor a = zeros({4});
    const Tensor b = zeros({4});
    const UseBackends use(Config{.backends = {{.plugin = EMPTY_PLUGIN}}});
    for ([[maybe_unused]] auto iteration : state) call(a, b);
  })->UseRealTime();
}

}  // namespace

void add_call_cases() {
  add_call_case("call/typed", [](const Tensor& a, const Tensor& b) { bench::nothing(a, b); });
  const Operator* op = find_operator("bench::nothing");
  add_call_case("call/boxed", [op](const Tensor& a, const Tensor& b) { op->call({a, b}, {}); });

  static const Library library = Library("bench")
                                     .def("defined(Tensor a, Tensor b) -> ()")
                                     .impl("defined", kCPU, [](const Tensor&, const Tensor&) {});
  const TypedOperator<void(const Tensor&, const Tensor&)> defined("bench::defined");
  add_call_case("call/defined at run time", defined);
  add_mode_cases();
}

}  // namespace side
