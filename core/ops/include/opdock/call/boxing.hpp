// Between typed and boxed calls. Operators of one C++ type share these adapters.
#pragma once

#include <opdock/dispatch.hpp>
#include <opdock/fail.hpp>

#include <tuple>

namespace opdock::call {

/// The keys that an optional tensor or a list carries.
inline KeySet keys_of(TensorList tensors) {
  KeySet keys;
  for (const Tensor& tensor : tensors) {
    if (tensor.defined()) keys = keys | tensor.impl()->keys;
  }
  return keys;
}

inline KeySet keys_of(const Tensor& required, const char* name) {
  if (!required.defined()) fail("{} is None; it must be a tensor", name);
  return required.impl()->keys;
}

OPDOCK_API extern const Tensor no_tensor;

/// Whether a boxed value is exactly a T, and the T that it is.
template <class T>
struct Unbox;

template <Type kType, auto kGet>
struct UnboxBy {
  static bool fits(const ValueRef& value) { return value.type() == kType; }
  static auto get(const ValueRef& value) { return (value.*kGet)(); }
};

// clang-format off
template <> struct Unbox<TensorList> : UnboxBy<Type::kTensorList, &ValueRef::tensors> {};
template <> struct Unbox<IntList> : UnboxBy<Type::kIntList, &ValueRef::ints> {};
template <> struct Unbox<int64_t> : UnboxBy<Type::kInt, &ValueRef::integer> {};
template <> struct Unbox<bool> : UnboxBy<Type::kBool, &ValueRef::flag> {};
template <> struct Unbox<double> : UnboxBy<Type::kFloat, &ValueRef::real> {};
template <> struct Unbox<std::string_view> : UnboxBy<Type::kString, &ValueRef::text> {};
template <> struct Unbox<DType> : UnboxBy<Type::kDType, &ValueRef::dtype> {};
template <> struct Unbox<Layout> : UnboxBy<Type::kLayout, &ValueRef::layout> {};
template <> struct Unbox<Device> : UnboxBy<Type::kDevice, &ValueRef::device> {};
template <> struct Unbox<MemoryFormat> : UnboxBy<Type::kMemoryFormat, &ValueRef::memory_format> {};
// clang-format on

template <>
struct Unbox<const Tensor&> {
  static bool fits(const ValueRef& value) { return value.type() <= Type::kTensor; }
  static const Tensor& get(const ValueRef& value) {
    return value.is_none() ? no_tensor : value.tensor();
  }
};

template <>
struct Unbox<Scalar> {
  static bool fits(const ValueRef& value) { return value.is_number(); }
  static Scalar get(const ValueRef& value) { return value.scalar(); }
};

template <class Optional, class T>
struct UnboxOptional {
  static bool fits(const ValueRef& value) { return value.is_none() || Unbox<T>::fits(value); }
  static Optional get(const ValueRef& value) {
    return value.is_none() ? Optional() : Optional(Unbox<T>::get(value));
  }
};

template <class T>
struct Unbox<std::optional<T>> : UnboxOptional<std::optional<T>, T> {};
template <class T>
struct Unbox<const std::optional<T>&> : Unbox<std::optional<T>> {};
template <>
struct Unbox<OptionalIntList> : UnboxOptional<OptionalIntList, IntList> {};

inline void store(Value* results, Tensor tensor) { results[0] = std::move(tensor); }

template <class... Tensors>
void store(Value* results, std::tuple<Tensors...> tensors) {
  std::apply([&](auto&... tensor) { ((*results++ = std::move(tensor)), ...); }, tensors);
}

template <class R, class... Args>
void boxed_to_typed(const Operator& op, ListRef<ValueRef> args, Value* results) {
  [&]<size_t... I>(std::index_sequence<I...>) {
    if (args.size() != sizeof...(Args) || !(Unbox<Args>::fits(args[I]) && ...)) [[unlikely]] {
      op.convert_and_call(args, results);
      return;
    }
    const auto typed = reinterpret_cast<R (*)(Args...)>(op.typed());
    if constexpr (std::is_void_v<R>) {
      typed(Unbox<Args>::get(args[I])...);
    } else {
      store(results, typed(Unbox<Args>::get(args[I])...));
    }
  }(std::index_sequence_for<Args...>{});
}

/// Hands a typed call to its first key, and returns its `kResults` tensors. The arguments' types
/// are spelled out, so that a caller need not keep its own in memory for this rare path.
template <size_t kResults, class... Args>
[[gnu::cold, gnu::noinline]] auto typed_to_boxed(const Operator& op, KeySet keys,
                                                 std::type_identity_t<Args>... args) {
  Value results[kResults + 1];
  call_top_key(op, keys, {ValueRef(args)...}, {results, kResults});
  return [&]<size_t... I>(std::index_sequence<I...>) {
    if constexpr (kResults == 1) return results[0].tensor();
    if constexpr (kResults > 1) return std::tuple(results[I].tensor()...);
  }(std::make_index_sequence<kResults>{});
}

template <class R, class... Args>
void define(Operator& op, R (*typed)(Args...)) {
  op.define(reinterpret_cast<Operator::Typed>(typed), &boxed_to_typed<R, Args...>);
}

}  // namespace opdock::call
