#include "elements.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace opdock::conformance {
namespace {

/// Copies between a strided tensor and a contiguous one, in either direction.
void copy_elements(const Tensor& to, const Tensor& from) {
  auto* target = static_cast<std::byte*>(to.mutable_data());
  const auto* source = static_cast<const std::byte*>(from.data());
  const int64_t size = element_size(to.dtype());
  if (to.is_contiguous() && from.is_contiguous()) {
    std::copy_n(source, to.numel() * size, target);
    return;
  }
  const bool scatters = from.is_contiguous();
  int64_t next = 0;
  for (const int64_t offset : element_offsets(scatters ? to : from)) {
    std::memcpy(target + ((scatters ? offset : next) * size),
                source + ((scatters ? next : offset) * size), static_cast<size_t>(size));
    ++next;
  }
}

}  // namespace

Format Format::of(DType floating) {
  if (floating == kFloat16) return {11, -14, 15};
  if (floating == kBFloat16) return {8, -126, 127};
  return floating == kFloat32 ? Format{24, -126, 127} : Format{53, -1022, 1023};
}

double Format::epsilon() const { return std::ldexp(1, 1 - digits); }
double Format::least_normal() const { return std::ldexp(1, least_exponent); }
double Format::most() const { return std::ldexp(2 - epsilon(), most_exponent); }

double Format::spacing(double number) const {
  const int exponent = number == 0 || !std::isfinite(number) ? least_exponent : std::ilogb(number);
  return std::ldexp(1, std::max(exponent, least_exponent) + 1 - digits);
}

std::vector<int64_t> element_offsets(const Tensor& tensor) {
  if (tensor.numel() == 0) return {};
  std::vector<int64_t> offsets{0};
  offsets.reserve(static_cast<size_t>(tensor.numel()));
  for (int64_t d = tensor.dim() - 1; d >= 0; --d) {
    const size_t inner = offsets.size();
    const int64_t stride = tensor.stride(d);
    for (int64_t at = 1; at < tensor.size(d); ++at) {
      for (size_t i = 0; i < inner; ++i) offsets.push_back(offsets[i] + (at * stride));
    }
  }
  return offsets;
}

Tensor contiguous_copy(const Tensor& tensor) {
  Tensor copy = allocate_tensor(tensor.sizes(), tensor.dtype());
  copy_elements(copy, tensor);
  return copy;
}

void overwrite(const Tensor& target, const Tensor& values) { copy_elements(target, values); }

Scalar element(const Tensor& tensor, int64_t i) {
  // As a byte, so that a bool that is neither 0 nor 1 shows.
  const DType dtype = tensor.dtype() == kBool ? kUInt8 : tensor.dtype();
  return Scalar::load(static_cast<const std::byte*>(tensor.data()) + (i * element_size(dtype)),
                      dtype);
}

Tensor converted(const Tensor& tensor, DType dtype) {
  Tensor result = allocate_tensor(tensor.sizes(), dtype);
  auto* to = static_cast<std::byte*>(result.mutable_data());
  const int64_t count = tensor.numel();
  for (int64_t i = 0; i < count; ++i)
    element(tensor, i).store(to + (i * element_size(dtype)), dtype);
  return result;
}

std::span<double> doubles(const Tensor& tensor) {
  return {tensor.mutable_data<double>(), static_cast<size_t>(tensor.numel())};
}

}  // namespace opdock::conformance
