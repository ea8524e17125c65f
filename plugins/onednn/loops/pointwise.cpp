#include "loops/pointwise.hpp"

#include <opdock/plugin/operators.hpp>

#include <bit>
#include <tuple>

#include "loops/grain.hpp"
#include "loops/loops.hpp"

namespace opdock::onednn {
namespace {

using namespace plugin;

OpdockScalar attribute(int64_t choice) { return {OPDOCK_INT, {.i = choice}}; }
OpdockScalar attribute(Scalar number) { return std::bit_cast<OpdockScalar>(number); }

/// The kernel of every pointwise operator with these arguments: inputs, attributes, the output.
template <size_t kInputs, class... Args>
struct Pointwise {
  ByDType<Loop> loops;
  int64_t grain;

  [[gnu::always_inline]] void operator()(Call& call, Args... args) const {
    run(call, std::tuple(args...), std::make_index_sequence<kInputs>(),
        std::make_index_sequence<sizeof...(Args) - kInputs - 1>());
  }

  template <size_t... I, size_t... A>
  [[gnu::always_inline]] void run(Call& call, const std::tuple<Args...>& args,
                                  std::index_sequence<I...> /*inputs*/,
                                  std::index_sequence<A...> /*attributes*/) const {
    const std::array<OpdockScalar, sizeof...(A)> attributes{
        attribute(std::get<kInputs + A>(args))...};
    const Out out = std::get<sizeof...(Args) - 1>(args);
    const DType dtype = out.dtype() == boolean ? std::get<kInputs - 1>(args).dtype() : out.dtype();
    uint32_t wide = 0;
    if (dtype == f16 || dtype == bf16) {
      wide = ((std::get<I>(args).dtype() == f32 ? 2U << I : 0) | ...);
    }
    run_elementwise(call, {loops[dtype], attributes.data(), grain, false, wide}, out,
                    std::get<I>(args)...);
  }
};

template <size_t kInputs, class... Args>
void add_kernel(Plugin& plugin, const Op<Args...>& op, const ByDType<Loop>& loops) {
  // An operator that has no meaning for integers is one that divides or evaluates a series.
  const int64_t grain = op.dtypes.contains(i64) ? kStreamingGrain : kComputingGrain;
  plugin.impl(op, Pointwise<kInputs, Args...>{loops, grain}, {.wide_numbers = true});
}

}  // namespace

void add_pointwise_kernels(Plugin& plugin, Isa isa) {
  ByDType<Loop> table[] = {
#define OPDOCK_POINTWISE(...) {},
#include <opdock/plugin/pointwise.inc>
#undef OPDOCK_POINTWISE
  };
  find_float_loops(isa, table);
  find_half_loops(isa, table);
  find_integer_loops(isa, table);

  const ByDType<Loop>* loops = table;
#define OPDOCK_POINTWISE(op, ...) add_kernel<count_inputs(op)>(plugin, op, *loops++);
#include <opdock/plugin/pointwise.inc>  // NOLINT(readability-duplicate-include)
#undef OPDOCK_POINTWISE
}

}  // namespace opdock::onednn
