// Between typed and boxed calls. Operators of one C++ type share these adapters.
#pragma once

#include <opdock/dispatch.hpp>

#include <array>
#include <tuple>

namespace opdock::call {

[[noreturn, gnu::cold]] OPDOCK_API void fail_none(std::string_view argument);

/// The keys that an optional tensor or a list carries.
inline KeySet keys_of(TensorList tensors) {
  KeySet keys;
  for (const Tensor& tensor : tensors) {
    if (tensor.defined()) keys = keys | tensor.keys();
  }
  return keys;
}

inline KeySet keys_of(const Tensor& required, const char* name) {
  if (!required.defined()) fail_none(name);
  return required.keys();
}

/// No kernel can take a symbolic size, list or Scalar, so each brings kFake.
template <class T>
bool is_symbolic(const T& sizes) {
  if constexpr (requires { sizes.has_value(); }) {
    return sizes && sizes->is_symbolic();
  } else {
    return sizes.is_symbolic();
  }
}

inline KeySet fake_if(bool symbolic) { return symbolic ? Key::kFake : KeySet(); }

/// A C++ parameter or result, in the schema language's terms.
struct CppType {
  Type type;
  bool optional = false;
  bool symbolic = false;
};

OPDOCK_API extern const Tensor no_tensor;

/// Whether a boxed value is exactly a T, and the T that it is.
template <class T>
struct Unbox {
  static_assert(sizeof(T) == 0,
                "no schema has this type; docs/dispatcher/registration.md lists those that do");
};

template <Type kType, auto kGet>
struct UnboxBy {
  static constexpr CppType kCppType{kType};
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
  static constexpr CppType kCppType{Type::kTensor};
  static bool fits(const ValueRef& value) { return value.type() <= Type::kTensor; }
  static const Tensor& get(const ValueRef& value) {
    return value.is_none() ? no_tensor : value.tensor();
  }
};

template <>
struct Unbox<Scalar> {
  static constexpr CppType kCppType{Type::kScalar};
  static bool fits(const ValueRef& value) { return value.is_number(); }
  static Scalar get(const ValueRef& value) { return value.scalar(); }
};

template <Type kType, Type kSymbolic, auto kGet>
struct UnboxSymbolic : UnboxBy<kType, kGet> {
  static constexpr CppType kCppType{kType, false, true};
  static bool fits(const ValueRef& value) {
    return value.type() == kType || value.type() == kSymbolic;
  }
};

template <>
struct Unbox<SymInt> : UnboxSymbolic<Type::kInt, Type::kSymInt, &ValueRef::sym_int> {};
template <>
struct Unbox<SymIntList> : UnboxSymbolic<Type::kIntList, Type::kSymIntList, &ValueRef::sym_ints> {};

template <class Optional, class T>
struct UnboxOptional {
  static constexpr CppType kCppType{Unbox<T>::kCppType.type, true, Unbox<T>::kCppType.symbolic};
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
template <>
struct Unbox<OptionalSymIntList> : UnboxOptional<OptionalSymIntList, SymIntList> {};

/// How an argument that a function declares as T is passed.
template <class T>
using Passed = std::conditional_t<std::is_same_v<std::remove_cvref_t<T>, Tensor>, const Tensor&,
                                  std::remove_cvref_t<T>>;

/// Boxes and unboxes what a function returns.
template <class R>
struct Returned {
  static constexpr std::array kTypes{Unbox<R>::kCppType};
  static void store(Value* results, R number) { results[0] = Value(ValueRef(number)); }
  static R take(Value* results) {
    if (!Unbox<R>::fits(results[0].ref())) results[0].fail_type(kTypes[0].type);
    return Unbox<R>::get(results[0].ref());
  }
};

template <>
struct Returned<void> {
  static constexpr std::array<CppType, 0> kTypes{};
  static void take(Value* /*results*/) {}
};

template <>
struct Returned<Tensor> {
  static constexpr std::array kTypes{CppType{Type::kTensor}};
  static void store(Value* results, Tensor tensor) { results[0] = std::move(tensor); }
  static Tensor take(Value* results) { return results[0].take_tensor(); }
};

template <>
struct Returned<std::vector<Tensor>> {
  static constexpr std::array kTypes{CppType{Type::kTensorList}};
  static void store(Value* results, std::vector<Tensor> list) { results[0] = std::move(list); }
  static std::vector<Tensor> take(Value* results) {
    const TensorList list = Returned<TensorList>::take(results);
    return {list.begin(), list.end()};
  }
};

template <class... Rs>
struct Returned<std::tuple<Rs...>> {
  static constexpr std::array<CppType, sizeof...(Rs)> kTypes{Returned<Rs>::kTypes[0]...};
  static void store(Value* results, std::tuple<Rs...> all) {
    std::apply([&](Rs&... each) { (Returned<Rs>::store(results++, std::move(each)), ...); }, all);
  }
  static std::tuple<Rs...> take(Value* results) {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return std::tuple<Rs...>(Returned<Rs>::take(results + I)...);
    }(std::index_sequence_for<Rs...>{});
  }
};

/// The types of a C++ function. Functions with one hash can be called in the same way.
struct CppSignature {
  constexpr CppSignature(ListRef<CppType> takes, ListRef<CppType> gives, bool tuple)
      : arguments(takes), results(gives), hash((takes.size() * 2) + (tuple ? 1 : 0)) {
    for (const ListRef<CppType> list : {takes, gives}) {
      for (const CppType& each : list) {
        const unsigned code = (static_cast<unsigned>(each.type) * 4) + (each.optional ? 2 : 0) +
                              (each.symbolic ? 1 : 0);
        hash = (hash + code) * 0x100000001B3;
      }
    }
  }

  ListRef<CppType> arguments;
  ListRef<CppType> results;
  uint64_t hash;
};

template <class... Args>
inline constexpr std::array<CppType, sizeof...(Args)> kTypesOf{Unbox<Args>::kCppType...};

template <class R, class... Args>
inline constexpr CppSignature kSignatureOf(
    kTypesOf<Args...>, Returned<R>::kTypes, requires { std::tuple_size<R>::value; });

/// Throws, with both signatures, unless a function of these types can serve or call the operator.
OPDOCK_API void require_fit(const Operator& op, const CppSignature& signature);

template <class... Args>
[[gnu::always_inline]] inline bool fit(ListRef<ValueRef> args) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return args.size() == sizeof...(Args) && (Unbox<Args>::fits(args[I]) && ...);
  }(std::index_sequence_for<Args...>{});
}

/// The arguments must fit.
template <class... Args, class F>
[[gnu::always_inline]] inline void unbox_and_call(F function, ListRef<ValueRef> args,
                                                  Value* results) {
  using R = std::remove_cvref_t<std::invoke_result_t<F, Args...>>;
  [&]<size_t... I>(std::index_sequence<I...>) {
    if constexpr (std::is_void_v<R>) {
      function(Unbox<Args>::get(args[I])...);
    } else {
      Returned<R>::store(results, function(Unbox<Args>::get(args[I])...));
    }
  }(std::index_sequence_for<Args...>{});
}

template <class R, class... Args>
void boxed_to_typed(const Operator& op, ListRef<ValueRef> args, Value* results,
                    Operator::Typed typed) {
  if (!fit<Args...>(args)) [[unlikely]] {
    op.convert_and_call(args, results, typed);
    return;
  }
  unbox_and_call<Args...>(reinterpret_cast<R (*)(Args...)>(typed), args, results);
}

/// Hands a typed call to its first key. The arguments' types are spelled out, so that a caller need
/// not keep its own in memory for this path.
template <class R, class... Args>
[[gnu::noinline]] R typed_to_boxed(const Operator& op, KeySet keys,
                                   std::type_identity_t<Args>... args) {
  constexpr size_t kResults = Returned<R>::kTypes.size();
  Value results[kResults > 0 ? kResults : 1];
  dispatch(op, keys, {ValueRef(args)...}, {results, kResults});
  return Returned<R>::take(results);
}

template <class R, class... Args>
void define(Operator& op, R (*typed)(Args...), std::type_identity_t<R (*)(Args...)> decompose,
            std::type_identity_t<R (*)(Args...)> infer) {
  op.define({&boxed_to_typed<R, Args...>, reinterpret_cast<Operator::Typed>(typed),
             reinterpret_cast<Operator::Typed>(decompose),
             reinterpret_cast<Operator::Typed>(infer)});
}

}  // namespace opdock::call
