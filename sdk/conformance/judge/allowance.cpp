#include "judge/allowance.hpp"

#include <algorithm>

namespace opdock::conformance {
namespace {

/// From the 1 ulp of `div` and `sqrt` to the 2.5 of OPDOCK_DEVICE_RELAXED_DIVISION.
constexpr double kRelaxation = 1.5;

bool divides(const Operator& op) {
  return op.name() == "aten::div.Tensor" || op.name() == "aten::sqrt" ||
         op.name() == "aten::scatter_reduce.two" ||
         std::ranges::any_of(op.schema().uses, [](const Operator* used) { return divides(*used); });
}

}  // namespace

Allowance Allowance::of(const Operator& op, std::span<const Operator* const> launched,
                        const DeviceInfo& limits) {
  Allowance allowance{.flushes = limits.flush_to_zero};
  const std::span<const Subject> all = subjects();
  for (const Operator* part : launched) {
    const auto subject = std::ranges::find(all, part->name(), &Subject::name);
    if (subject == all.end() || !subject->rounds()) continue;
    if (part != &op) {
      allowance.ulp += subject->tolerance->ulp;
      allowance.tiny += subject->tolerance->tiny;
    }
    if (limits.relaxed_division && divides(*part)) {
      allowance.ulp += kRelaxation;
      allowance.misses_zeros = op.schema().kind != OpKind::kPrimitive;
    }
    if (limits.flush_to_zero) allowance.tiny += 1;
  }
  return allowance;
}

}  // namespace opdock::conformance
