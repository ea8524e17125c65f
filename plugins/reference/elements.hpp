// Kernels widen their inputs to plain row-major vectors, compute on those, and narrow the result
// once. This is the only code that knows of dtypes and strides.
#pragma once

#include <opdock/plugin.hpp>

#include <cmath>
#include <type_traits>
#include <vector>

namespace opdock::reference {

using namespace plugin;

/// Dimensions of a tensor, outermost first.
using Dims = std::vector<int64_t>;

/// The dimensions from `first` to before `last`.
Dims dim_range(int64_t first, int64_t last);
/// The number of elements that the dimensions from `first` to before `last` span.
int64_t extent(In tensor, int64_t first, int64_t last);

/// How far each element is from the first, in row-major order over `dims`.
std::vector<int64_t> offsets(In tensor, const Dims& dims);
std::vector<int64_t> offsets(In tensor);

double load_float(In tensor, int64_t offset);
/// The tensor is bool or integral.
int64_t load_integer(In tensor, int64_t offset);

/// Rounds once: to nearest for a floating dtype, and towards zero for an integral one.
void store_float(Out tensor, int64_t offset, double value);
/// Wraps for an integral dtype.
void store_integer(Out tensor, int64_t offset, int64_t value);

/// Rounds towards zero. NaN and numbers out of range give 0.
int64_t truncate(double value);

template <class T>
T load(In tensor, int64_t offset) {
  if constexpr (std::is_floating_point_v<T>) {
    return load_float(tensor, offset);
  } else {
    return load_integer(tensor, offset);
  }
}

template <class T>
T number(Scalar scalar) {
  if constexpr (std::is_floating_point_v<T>) {
    return scalar.as<double>();
  } else {
    return scalar.is_floating() ? truncate(scalar.as<double>()) : scalar.as<int64_t>();
  }
}

/// The elements in row-major order over `dims`.
template <class T = double>
std::vector<T> read(In tensor, const Dims& dims) {
  const std::vector<int64_t> places = offsets(tensor, dims);
  std::vector<T> values(places.size());
  for (size_t i = 0; i < places.size(); ++i) values[i] = load<T>(tensor, places[i]);
  return values;
}

template <class T = double>
std::vector<T> read(In tensor) {
  return read<T>(tensor, dim_range(0, tensor.dim()));
}

/// The elements of an optional tensor, or `count` times `absent`.
template <class T = double>
std::vector<T> read_or(In tensor, int64_t count, std::type_identity_t<T> absent) {
  return tensor ? read<T>(tensor) : std::vector<T>(count, absent);
}

/// Stores values that are in row-major order over `dims`.
template <class T>
void write(Out tensor, const Dims& dims, const std::vector<T>& values) {
  const std::vector<int64_t> places = offsets(tensor, dims);
  for (size_t i = 0; i < places.size(); ++i) {
    if constexpr (std::is_floating_point_v<T>) {
      store_float(tensor, places[i], values[i]);
    } else {
      store_integer(tensor, places[i], static_cast<int64_t>(values[i]));
    }
  }
}

template <class T>
void write(Out tensor, const std::vector<T>& values) {
  write(tensor, dim_range(0, tensor.dim()), values);
}

/// Calls `f.operator()<T>()` with the type in which a dtype is added and multiplied. Unsigned
/// arithmetic gives the low bits of the exact result, whatever the operands' signs.
template <class F>
void with_accumulator(DType dtype, const F& f) {
  if (is_floating(dtype)) {
    f.template operator()<double>();
  } else {
    f.template operator()<uint64_t>();
  }
}

/// The same with a type in which its elements compare exactly.
template <class F>
void with_comparable(DType dtype, const F& f) {
  if (is_floating(dtype)) {
    f.template operator()<double>();
  } else {
    f.template operator()<int64_t>();
  }
}

/// The order of sorting, in which NaN comes last.
template <class T>
bool sorts_before(T a, T b) {
  return a < b || (!std::isnan(a) && std::isnan(b));
}

/// Calls `body(i)` for each i below `count`, on several threads if it pays. `cost` is about the
/// number of multiplications in one call.
template <class Body>
void for_each_index(Call& call, int64_t count, int64_t cost, const Body& body) {
  constexpr int64_t kCostPerThread = 1 << 20;
  call.parallel_for(count, 1 + (kCostPerThread / (cost + 1)), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

}  // namespace opdock::reference
