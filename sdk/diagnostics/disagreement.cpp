#include "disagreement.hpp"

#include <opdock/agreement.hpp>
#include <opdock/device.hpp>
#include <opdock/ops.hpp>
#include <opdock/watcher.hpp>

#include <fmt/format.h>

#include <cstring>

#include "elements.hpp"
#include "judge/compare.hpp"

namespace opdock::diagnostics {
namespace {

using conformance::Call;
using conformance::contiguous_copy;
using conformance::converted;

/// Sends this thread's calls to the reference, where no watcher of the program sees them.
class OnReference {
 public:
  explicit OnReference(const Router& reference) : backends_(reference) {}

 private:
  StackTop<Watcher> unwatched_{thread_state.watchers, nullptr};
  UseBackends backends_;
  UseDevice host_{kHost};
};

std::string compare_with_reference(const Call& call, TensorList actual,
                                   std::optional<double> tolerance, bool flushes = false) {
  const std::vector<Tensor> expected = call.run();
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!actual[i].defined() || actual[i].numel() == 0) continue;
    // An in-place or `out=` call converts its result.
    const Tensor wanted = to(expected[i], actual[i].dtype());
    if (same_bytes(wanted, actual[i])) continue;
    const Agreement agreement = compare(actual[i], wanted, tolerance);
    if (agreement.agrees) continue;
    if (flushes && is_floating(wanted.dtype()) &&
        agreement.error < conformance::Format::of(wanted.dtype()).least_normal()) {
      continue;
    }
    return actual.size() == 1 ? agreement.difference
                              : fmt::format("in result {}, {}", i + 1, agreement.difference);
  }
  return {};
}

/// A pointwise call with the inputs that its kernel gets: broadcast, and with integers and numbers
/// rounded. Otherwise that rounding would count as the kernel's.
Call as_the_kernel_sees(const Call& call, const Tensor& result) {
  return call.with_tensors([&](const Tensor& input) {
    if (input.dim() == 0) return converted(input, promote_types(result.dtype(), kFloat32));
    const Tensor rounded =
        is_floating(input.dtype()) ? input : converted(contiguous_copy(input), result.dtype());
    return expand(rounded, result.sizes());
  });
}

}  // namespace

bool same_bytes(const Tensor& a, const Tensor& b) {
  if (a.numel() == 0) return true;
  return std::memcmp(contiguous_copy(a).data(), contiguous_copy(b).data(),
                     static_cast<size_t>(a.numel() * element_size(a.dtype()))) == 0;
}

std::string strict_disagreement(const Router& reference, const conformance::Subject& subject,
                                const Call& call, TensorList actual,
                                const conformance::Allowance& allowance) try {
  const OnReference scope(reference);
  if (!subject.rounds() || !actual[0].defined() || !is_floating(actual[0].dtype())) {
    return compare_with_reference(call, actual, 0.0, allowance.flushes);
  }
  const std::optional<conformance::Expected> expected = conformance::expect(
      reference, subject, subject.pointwise ? as_the_kernel_sees(call, actual[0]) : call,
      actual[0].dtype());
  // With no results the reference has refused the call, and says why when it is called again.
  if (!expected || expected->results.empty()) return compare_with_reference(call, actual, {});
  return conformance::compare(subject, *expected, actual, allowance);
} catch (const Error& error) {
  if (error.code() != ErrorCode::kOutOfRange) throw;
  return fmt::format("it succeeded, where the reference fails with: {}", error.what());
}

std::string loose_disagreement(const Router& reference, const Call& call, TensorList actual) {
  const OnReference scope(reference);
  return compare_with_reference(call, actual, {});
}

}  // namespace opdock::diagnostics
