#include "judge/oracle.hpp"

#include <algorithm>

#include "elements.hpp"

namespace opdock::conformance {
namespace {

Call in_float64(const Call& call) {
  Call wide = call.with_tensors(
      [](const Tensor& tensor) { return is_floating(tensor.dtype()) ? widened(tensor) : tensor; });
  for (Value& arg : wide.args) {
    if (arg.ref().type() == Type::kDType) arg = Value(ValueRef(kFloat64));
  }
  return wide;
}

void make_contiguous(std::vector<Tensor>& tensors) {
  for (Tensor& tensor : tensors) {
    if (!tensor.is_contiguous()) tensor = contiguous_copy(tensor);
  }
}

}  // namespace

std::optional<Expected> expect(const Router& reference, const Subject& subject, const Call& call,
                               DType dtype) {
  Expected expected{.call = call.with_tensors(contiguous_copy),
                    .is_widened = subject.rounds() && is_floating(dtype)};
  if (expected.is_widened) expected.call = in_float64(expected.call);

  const UseBackends use(reference);
  try {
    expected.results = expected.call.run();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfRange) return expected;
    if (error.code() == ErrorCode::kInvalidArgument) return std::nullopt;
    throw;
  }
  if (std::ranges::all_of(expected.results, [](const Tensor& t) { return t.numel() == 0; })) {
    return std::nullopt;
  }
  make_contiguous(expected.results);
  if (expected.is_widened && subject.tolerance->rule != nullptr) {
    expected.scales = subject.tolerance->rule(expected.call, expected.results, dtype);
    make_contiguous(expected.scales);
  }
  return expected;
}

}  // namespace opdock::conformance
