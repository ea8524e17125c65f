#include "run/gradients.hpp"

#include <opdock/autograd.hpp>

#include <fmt/format.h>

#include <cmath>

#include "elements.hpp"
#include "judge/gradient_bound.hpp"
#include "judge/oracle.hpp"

namespace opdock::conformance {
namespace {

std::vector<size_t> variable_positions(const Call& call) {
  const std::vector<ValueRef> args = call.refs();
  std::vector<size_t> positions;
  for (size_t i = 0; i < args.size(); ++i) {
    const bool floats = args[i].type() == Type::kTensor && is_floating(args[i].tensor().dtype());
    if (floats && !writes(*call.op, args, i)) positions.push_back(i);
  }
  return positions;
}

/// A gradient for a result. Its elements are at least 1 in size, so that a step of backward
/// overflows only if its end does, and every floating dtype holds them.
Tensor draw_seed(IntList sizes, Random& random) {
  Tensor seed = allocate_tensor(sizes, kFloat64);
  for (double& number : doubles(seed)) {
    number = std::ldexp(random.in({128, 255}), -7) * (random.one_in(2) ? 1 : -1);
  }
  return seed;
}

/// On this thread's backends. An input with no gradient gets None.
std::vector<Tensor> gradients_of(const Call& call, std::span<const size_t> positions,
                                 const Tensor& seed) {
  const EnableGrad record;
  std::vector<Tensor> inputs;
  for (const size_t position : positions) {
    inputs.push_back(set_requires_grad(call.args[position].tensor()));
  }
  const Tensor result = call.run()[0];
  Tensor start = converted(seed, result.dtype());
  if (!result.is_on_host()) start = transfer(start, result.device());
  return grad(result, inputs, {.grad_outputs = {start}, .allow_unused = true});
}

}  // namespace

Outcome check_gradients(const Target& target, const Case& of, Inputs& inputs, Random& random) {
  const Call call = inputs.image();
  const std::vector<size_t> positions = variable_positions(call);
  const std::optional<Expected> expected = expect(target.reference(), of.subject, call, of.dtype);
  if (positions.empty() || !expected || expected->results.empty()) return {Verdict::kNoCase};
  const Tensor seed = draw_seed(expected->results[0].sizes(), random);
  const std::vector<Tensor> wanted = [&] {
    const UseBackends use(target.reference());
    return gradients_of(expected->call, positions, seed);
  }();

  for (Buffer& buffer : inputs.buffers()) buffer.send();
  Witness witness(target, of.op);
  Answer answer;
  try {
    // Backward may be decomposed, and its copies must then be the plugin's.
    const UseBackends use(target.device().is_host() ? target.router_for(of.op, of.dtype)
                                                    : target.router());
    const UseDevice there(target.device());
    const UseWatcher watching(witness);
    answer.results = gradients_of(inputs.call(), positions, seed);
  } catch (const Error& error) {
    answer.error = error;
  }
  answer.collect(target.device());
  if (answer.error && exceeds_device(target, of, *answer.error)) return {Verdict::kUnsupported};
  std::string cause;
  if (answer.error) cause = fmt::format("forward or backward failed: {}", answer.error->what());
  const GradientBound bound(of.subject, call, of.dtype, wanted);
  for (size_t i = 0; i < answer.results.size() && cause.empty(); ++i) {
    if (!wanted[i].defined()) continue;
    const std::string fault = bound.compare(wanted[i], answer.results[i]);
    if (fault.empty()) continue;
    cause = fmt::format("in the gradient of {}, {}", of.op.schema().arguments[positions[i]].name,
                        fault);
  }
  // A wrong gradient is the plugin's fault even if the reference did some of the work.
  if (cause.empty()) return {witness.verdict()};
  return failed(call, std::move(cause), call.describe_arguments());
}

}  // namespace opdock::conformance
