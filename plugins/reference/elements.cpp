#include "elements.hpp"

#include <algorithm>
#include <cmath>

namespace opdock::reference {
namespace {

/// The nearest number with `digits` significant bits and no bit below 2^`lowest_bit`. Narrowing to
/// float first would round twice.
double round_to_digits(double value, int digits, int lowest_bit) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int last_bit = std::max(std::ilogb(value) + 1 - digits, lowest_bit);
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_bit)), last_bit);
}

}  // namespace

Dims dim_range(int64_t first, int64_t last) {
  Dims dims;
  for (int64_t d = first; d < last; ++d) dims.push_back(d);
  return dims;
}

int64_t extent(In tensor, int64_t first, int64_t last) {
  int64_t count = 1;
  for (int64_t d = first; d < last; ++d) count *= tensor.size(d);
  return count;
}

std::vector<int64_t> offsets(In tensor, const Dims& dims) {
  if (std::ranges::any_of(dims, [&](int64_t d) { return tensor.size(d) == 0; })) return {};
  std::vector<int64_t> outer = {0};
  for (const int64_t d : dims) {
    std::vector<int64_t> inner;
    inner.reserve(outer.size() * tensor.size(d));
    for (const int64_t start : outer) {
      for (int64_t i = 0; i < tensor.size(d); ++i) inner.push_back(start + (i * tensor.stride(d)));
    }
    outer = std::move(inner);
  }
  return outer;
}

std::vector<int64_t> offsets(In tensor) { return offsets(tensor, dim_range(0, tensor.dim())); }

double load_float(In tensor, int64_t offset) {
  return with_type(tensor.dtype(),
                   [&]<class T>() { return static_cast<double>(tensor.data<T>()[offset]); });
}

int64_t load_integer(In tensor, int64_t offset) {
  return with_type(tensor.dtype(),
                   [&]<class T>() { return static_cast<int64_t>(tensor.data<T>()[offset]); });
}

void store_float(Out tensor, int64_t offset, double value) {
  with_type(tensor.dtype(), [&]<class T>() {
    T& element = tensor.data<T>()[offset];
    if constexpr (std::is_same_v<T, Float16>) {
      element = T(static_cast<float>(round_to_digits(value, 11, -24)));
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      element = T(static_cast<float>(round_to_digits(value, 8, -133)));
    } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, bool>) {
      element = static_cast<T>(value);
    } else {
      element = static_cast<T>(truncate(value));
    }
  });
}

void store_integer(Out tensor, int64_t offset, int64_t value) {
  with_type(tensor.dtype(), [&]<class T>() { tensor.data<T>()[offset] = static_cast<T>(value); });
}

int64_t truncate(double value) {
  return value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value) : 0;
}

}  // namespace opdock::reference
