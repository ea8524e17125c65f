#include "bench_calls.hpp"

#include <opdock/describe.hpp>
#include <opdock/fake.hpp>

#include "cases/draft.hpp"
#include "cases/sizes.hpp"
#include "cases/values.hpp"

namespace opdock::diagnostics {
namespace {

using conformance::Draft;
using conformance::Random;
using conformance::Sizes;
using conformance::WrittenCase;

/// Drawn sizes need not fit together, as when a window is larger than its input.
constexpr int kMostDraws = 32;

/// Undefined if the operator refuses the call.
Tensor predicted_result(const conformance::Call& call) try {
  const FakeMode fake;
  return call.run().at(0);
} catch (const Error&) {
  return {};
}

void add_call(const Operator& op, const WrittenCase& written, DType dtype, const Sizes& sizes,
              std::vector<BenchCall>& calls) {
  Random random(Random::hash(0, op.name()));
  for (int draw = 0; draw < kMostDraws; ++draw) {
    const Draft draft(op, written,
                      {dtype, 0, draw_letters(written.letters, sizes, random), random.bits()});
    std::vector<Tensor> inputs;
    std::string shapes;
    for (const Draft::Slot& slot : draft.slots()) {
      inputs.push_back(
          draw_values(conformance::Values::kOrdinary, slot.tensor, dtype, inputs.size(), random));
      shapes += (shapes.empty() ? "" : " ") + describe_list(slot.tensor.sizes);
    }
    const conformance::Call call = draft.complete(inputs);
    const Tensor result = predicted_result(call);
    if (!result.defined() || result.numel() == 0) continue;
    if (shapes.empty()) shapes = describe_list(result.sizes());
    if (std::ranges::count(calls, shapes, &BenchCall::shapes) == 0) calls.push_back({call, shapes});
    return;
  }
}

}  // namespace

std::vector<BenchCall> bench_calls(const conformance::Subject& subject, DType dtype) {
  const Operator& op = *find_operator(subject.name);
  const Sizes small{.others = {4, 6}};
  const auto first = std::ranges::find_if(subject.cases, [&](const WrittenCase& written) {
    return !written.large && written.dtypes.contains(dtype);
  });
  std::vector<BenchCall> calls;
  if (first != subject.cases.end()) add_call(op, *first, dtype, small, calls);
  bool has_large = false;
  for (const WrittenCase& written : subject.cases) {
    if (!written.large || !written.dtypes.contains(dtype)) continue;
    has_large = true;
    add_call(op, written, dtype, small, calls);
  }
  if (!has_large && first != subject.cases.end()) {
    add_call(op, *first, dtype,
             {.lengths = {65536}, .others = {2, 2}, .budget = 4, .focus_rank = {{1, 1}}}, calls);
  }
  return calls;
}

}  // namespace opdock::diagnostics
