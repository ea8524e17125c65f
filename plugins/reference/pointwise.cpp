// One kernel for each `definition` in the schemas.
#include <cmath>
#include <numbers>
#include <tuple>

#include "elements.hpp"
#include "families.hpp"

namespace opdock::reference {
namespace {

/// Holds the product of any two elements, plus a third.
__extension__ using Integer = __int128;

// What a definition may name.
using std::atan2, std::cos, std::erf, std::erfc, std::exp, std::floor, std::fmod;  // NOLINT
using std::log, std::pow, std::sin, std::sqrt, std::tanh;                          // NOLINT
using std::numbers::pi;

Integer floor(Integer x) { return x; }
Integer fmod(Integer x, Integer y) { return y == 0 ? 0 : x % y; }
/// Only the low 64 bits are right.
Integer pow(Integer x, Integer y) {
  if (y < 0) return x == 1 || x == -1 ? pow(x, -y) : 0;
  if (y == 0) return 1;
  const auto root = static_cast<uint64_t>(pow(x, y / 2));
  return root * root * (y % 2 == 0 ? 1 : static_cast<uint64_t>(x));
}

template <class T>
bool is_nan(T x) {
  return std::isnan(static_cast<double>(x));
}
template <class A, class B, class T = decltype(A() + B())>
T maximum(A a, B b) {
  return is_nan(b) || a < b ? T(b) : T(a);
}
template <class A, class B, class T = decltype(A() + B())>
T minimum(A a, B b) {
  return is_nan(b) || b < a ? T(b) : T(a);
}

// A kernel's argument as a function from an element's row-major position to its value there.
template <class T>
auto operand(In tensor, DType /*dtype*/) {
  return [values = read<T>(tensor)](int64_t i) { return values[i]; };
}
template <class T>
auto operand(Scalar scalar, DType dtype) {
  const T value = dtype == boolean ? T(scalar.as<bool>()) : number<T>(scalar);
  return [value](int64_t) { return value; };
}
template <class T>
auto operand(int64_t choice, DType /*dtype*/) {
  return [choice](int64_t) { return choice; };
}

/// `Args` ends in the output, and `I` counts the arguments before it.
template <class T, class Definition, class Args, size_t... I>
void evaluate(const Args& args, DType dtype, std::index_sequence<I...> /*inputs*/) {
  const Out out = std::get<Out>(args);
  const std::tuple operands{operand<T>(std::get<I>(args), dtype)...};
  std::vector<T> results(out.numel());
  for (int64_t i = 0; i < out.numel(); ++i) results[i] = Definition()(std::get<I>(operands)(i)...);
  write(out, results);
}

/// The dtype of the last input tensor. Only a condition, which comes first, has another.
template <class... Args>
DType input_dtype(Args... args) {
  DType dtype = boolean;
  const auto visit = [&]<class Arg>(Arg arg) {
    if constexpr (std::is_same_v<Arg, In>) dtype = arg.dtype();
  };
  (visit(args), ...);
  return dtype;
}

/// A definition is compiled only for the kinds of number that its operator takes: `x & y` has no
/// meaning for floats, nor `exp(x)` for integers.
template <const auto& kOp, class Definition, class... Args>
void add(Plugin& plugin, const Op<Args...>& op, Definition /*definition*/) {
  plugin.impl(op, [](Call& /*call*/, Args... args) {
    constexpr auto kInputs = std::make_index_sequence<sizeof...(Args) - 1>();
    const DType dtype = input_dtype(args...);
    if constexpr (kOp.dtypes.contains(f32)) {
      if (is_floating(dtype)) evaluate<double, Definition>(std::tuple(args...), dtype, kInputs);
    }
    if constexpr (kOp.dtypes.contains(i64) || kOp.dtypes.contains(boolean)) {
      if (!is_floating(dtype)) evaluate<Integer, Definition>(std::tuple(args...), dtype, kInputs);
    }
  });
}

}  // namespace

void add_pointwise(Plugin& plugin) {
#define OPDOCK_POINTWISE(op, name, parameters, ...) \
  add<op>(plugin, op, [] parameters { return __VA_ARGS__; });
#include <opdock/plugin/pointwise.inc>
#undef OPDOCK_POINTWISE
}

}  // namespace opdock::reference
