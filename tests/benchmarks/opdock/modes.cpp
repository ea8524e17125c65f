// Calls with and without modes that only pass them on.
#include <bench/ops.hpp>

#include "../case.hpp"

namespace side {
namespace {

class PassThrough : public Mode {
 public:
  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    op.call(args, results);
  }

 private:
  UseMode use_{*this};
};

/// "modes/NAME.N" times `call` under N modes.
template <class Call>
void add_cases(const std::string& name, const Config& config, Call call) {
  for (const int count : {0, 1, 2}) {
    const auto run = [=](benchmark::State& state) {
      const Tensor a = zeros({4});
      const Tensor b = zeros({4});
      const UseBackends use(config);
      std::optional<PassThrough> modes[2];
      for (int i = 0; i < count; ++i) modes[i].emplace();
      for ([[maybe_unused]] auto iteration : state) call(a, b);
    };
    benchmark::RegisterBenchmark("modes/" + name + "." + std::to_string(count), run)->UseRealTime();
  }
}

}  // namespace

void add_mode_cases() {
  const Config usual{.fallback = FallbackPolicy::kError};
  add_cases("empty kernel", {.backends = {{EMPTY_PLUGIN}}},
            [](const Tensor& a, const Tensor& b) { bench::nothing(a, b); });
  add_cases("add of 4 elements", usual, [](const Tensor& a, const Tensor& b) { add(a, b); });
  add_cases("add_ of 4 elements", usual, [](const Tensor& a, const Tensor& b) { add_(a, b); });
  add_cases("view", usual, [](const Tensor& a, const Tensor& /*b*/) { view(a, {2, 2}); });
}

}  // namespace side
