// From a call's checked arguments to its kernel.
#pragma once

#include <opdock/boxing.hpp>
#include <opdock/call/operand.hpp>
#include <opdock/router.hpp>

namespace opdock::call {

// Arguments in their C forms.
inline const OpdockTensor* to_c(const Tensor& tensor) {
  return reinterpret_cast<const OpdockTensor*>(tensor.impl());
}
inline OpdockTensors to_c(TensorList list) {
  static_assert(sizeof(Tensor) == sizeof(OpdockTensor*));
  return {reinterpret_cast<const OpdockTensor* const*>(list.data()),
          static_cast<int64_t>(list.size())};
}
inline OpdockInts to_c(const Dims& list) {
  return {list.data(), static_cast<int64_t>(list.size())};
}
inline OpdockScalar to_c(const Scalar& number) { return number.abi(); }
template <class T>
OpdockScalar to_c(const std::optional<T>& number) {
  return number ? Scalar(*number).abi() : OpdockScalar{OPDOCK_NONE, {0}};
}

/// For a call whose keys show that it has no symbolic argument.
inline std::optional<int64_t> plain(const std::optional<SymInt>& size) {
  return size ? std::optional(size->bits()) : std::nullopt;
}

/// The position of a string argument among its choices.
OPDOCK_API int64_t choose(const char* argument, std::string_view given,
                          std::initializer_list<std::string_view> choices);

/// Throws unless the operator is defined for these dtypes.
OPDOCK_API void require_dtypes(const Operator& op, DTypeSet dtypes);

namespace detail {

template <class T>
OpdockValue box(T c) {
  if constexpr (std::is_same_v<T, const OpdockTensor*>) {
    return {c != nullptr ? OPDOCK_TENSOR : OPDOCK_NONE, {.tensor = c}};
  } else if constexpr (std::is_same_v<T, OpdockTensors>) {
    return {OPDOCK_TENSORS, {.tensors = c}};
  } else if constexpr (std::is_same_v<T, OpdockInts>) {
    return {OPDOCK_INTS, {.ints = c}};
  } else if constexpr (std::is_same_v<T, OpdockScalar>) {
    return c.kind == OPDOCK_FLOAT ? OpdockValue{c.kind, {.f = c.as.f}}
                                  : OpdockValue{c.kind, {.i = c.as.i}};
  } else {
    return box(Scalar(c).abi());
  }
}

/// The boxed value is what `box` made of `given`, or holds copies of its tensors.
template <class T>
T unbox(const OpdockValue& value, T given) {
  if constexpr (std::is_same_v<T, const OpdockTensor*>) return value.as.tensor;
  if constexpr (std::is_same_v<T, OpdockTensors>) return value.as.tensors;
  return given;
}

/// Calls a typed kernel with boxed arguments.
struct TypedCaller {
  OpdockStatus (*call)(const void* context, OpdockTypedKernel kernel, OpdockCall* call);
  const void* context;
};

OPDOCK_API bool launch_boxed(const Operator& op, DTypeSet dtypes, std::span<OpdockValue> args,
                             TypedCaller typed);

template <class... C>
[[gnu::noinline]] bool launch_through_router(const Operator& op, DTypeSet dtypes, C... args) {
  OpdockValue boxed[] = {box(args)...};
  const auto run = [&](OpdockTypedKernel kernel, OpdockCall* call) {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return reinterpret_cast<OpdockStatus (*)(OpdockCall*, C...)>(kernel)(
          call, unbox(boxed[I], args)...);
    }(std::index_sequence_for<C...>{});
  };
  const auto erased = [](const void* context, OpdockTypedKernel kernel, OpdockCall* call) {
    return (*static_cast<decltype(&run)>(context))(kernel, call);
  };
  return launch_boxed(op, dtypes, boxed, {erased, &run});
}

}  // namespace detail

/// Runs the kernel that serves the call. False if the call should decompose instead.
template <class... C>
[[gnu::always_inline]] inline bool launch(const Operator& op, DTypeSet dtypes, bool has_work,
                                          C... args) {
  const Route& route = current_routes().routes[op.index()];
  if (!has_work) [[unlikely]] {
    require_dtypes(op, dtypes);
    return true;
  }
  if (!route.takes(dtypes)) [[unlikely]] {
    return detail::launch_through_router(op, dtypes, args...);
  }
  OpdockCall call = route.call;
  OpdockStatus status =
      reinterpret_cast<OpdockStatus (*)(OpdockCall*, C...)>(route.kernel)(&call, args...);
  if (status != nullptr || call.host_private != nullptr) [[unlikely]] {
    finish_call(call, status);
  }
  return true;
}

/// Finishes a call for which `launch` gave false. `args` are the plain operator's, as they were
/// given. The results have the strides that the kernel's would have. With `into`, the result is
/// written there, and an undefined tensor stands in its place.
OPDOCK_API void decompose_call(const Operator& op, const Tensor* into, ListRef<ValueRef> args,
                               std::span<Value> results);

template <class R, class... Args>
[[gnu::noinline]] R decomposed(const Operator& op, const Tensor* into,
                               std::type_identity_t<Args>... args) {
  constexpr size_t kResults = Returned<R>::kTypes.size();
  Value results[kResults > 0 ? kResults : 1];
  decompose_call(op, into, {ValueRef(args)...}, {results, kResults});
  return Returned<R>::take(results);
}

/// A factory's device is the first backend's, so that must have loaded before its keys are read.
inline void load_backends() {
  if (current_routes().router == nullptr) [[unlikely]] {
    Router::current();
  }
}

/// Puts a pinned composite's backend first while the composite expands.
class PinScope {
 public:
  explicit PinScope(const Operator& composite) : outer_(thread_state.routes) {
    if (!current_routes().known_unpinned) [[unlikely]] {
      thread_state.routes = &Router::current().inside(composite).table();
    }
  }
  PinScope(const PinScope&) = delete;
  PinScope& operator=(const PinScope&) = delete;
  ~PinScope() { thread_state.routes = outer_; }

 private:
  const RouteTable* outer_;
};

}  // namespace opdock::call
