#include "judge/oracle.hpp"

#include <algorithm>

#include "elements.hpp"

namespace opdock::conformance {
namespace {

Call in_float64(const Call& call) {
  Call wide = call.with_tensors([](const Tensor& tensor) {
    return is_floating(tensor.dtype()) ? converted(tensor, kFloat64) : tensor;
  });
  for (Value& arg : wide.args) {
    if (arg.ref().type() == Type::kDType) arg = Value(ValueRef(kFloat64));
  }
  return wide;
}

int64_t repeats_in(const Tensor& tensor) {
  int64_t repeats = 1;
  for (int64_t d = 0; d < tensor.dim(); ++d) repeats *= tensor.stride(d) == 0 ? tensor.size(d) : 1;
  return repeats;
}

void make_contiguous(std::vector<Tensor>& tensors) {
  for (Tensor& tensor : tensors) {
    if (!tensor.is_contiguous()) tensor = contiguous_copy(tensor);
  }
}

}  // namespace

std::optional<Expected> expect(const Router& reference, const Subject& subject, const Call& call,
                               DType dtype) {
  int64_t repeats = 1;
  Call plain = call.with_tensors([&](const Tensor& tensor) {
    repeats = std::max(repeats, repeats_in(tensor));
    return contiguous_copy(tensor);
  });
  Expected expected{.call = std::move(plain),
                    .is_widened = subject.rounds() && is_floating(dtype),
                    .repeats = repeats};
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
