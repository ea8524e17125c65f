// A C++ function in the dispatch table.
#pragma once

#include <opdock/boxing.hpp>

#include <functional>

namespace opdock {

/// What a Handler refers to.
struct HandlerBody {
  /// Null for a fallthrough.
  void (*boxed)(void* callable, const Operator& op, ListRef<ValueRef> args,
                std::span<Value> results) = nullptr;
  /// For a typed function: `R(void* callable, Args...)`, and its types.
  void (*typed)() = nullptr;
  const call::CppSignature* signature = nullptr;
  void* callable = nullptr;
  /// Null if the function has no state. Calls then count no references.
  void (*destroy)(void* callable) = nullptr;
};

struct HandlerCell;

/// A counted reference to a kernel that is written in C++. Make it from a typed function, whose
/// parameters are those of the operator's own function, or from a boxed one:
///
///     void (const Operator& op, ListRef<ValueRef> args, std::span<Value> results)
///
/// which gets every argument, with exactly the schema's types, and must set every result. Either
/// serves typed and boxed calls. Threads may call it at once, and it ends after the last such call.
class OPDOCK_API Handler {
 public:
  template <class F>
    requires std::is_invocable_v<F&, const Operator&, ListRef<ValueRef>, std::span<Value>>
  Handler(F function)
      : Handler(body_of(std::move(function), [](void* callable, const Operator& op,
                                                ListRef<ValueRef> args, std::span<Value> results) {
          recover<F>(callable)(op, args, results);
        })) {}

  template <class F>
    requires(!std::is_invocable_v<F&, const Operator&, ListRef<ValueRef>, std::span<Value>> &&
             requires(F f) { std::function{f}; })
  Handler(F function)
      : Handler(typed_body_of(std::move(function),
                              std::type_identity<decltype(std::function{function})>())) {}

  /// Lets calls pass to the next key.
  static Handler fallthrough() { return Handler(HandlerBody()); }

  Handler(const Handler& other);
  Handler& operator=(Handler other) noexcept {
    std::swap(cell_, other.cell_);
    return *this;
  }
  ~Handler();

  const HandlerBody& body() const;

  /// Throws unless a typed function fits the operator's signature.
  void require_fit(const Operator& op) const;
  /// Calls it, with arguments that are completed first. It changes no key.
  void operator()(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) const;

  /// Takes over one reference.
  explicit Handler(HandlerCell* cell) : cell_(cell) {}
  HandlerCell* cell() const { return cell_; }

 private:
  explicit Handler(const HandlerBody& body);

  template <class F>
  static constexpr bool kStateless = std::is_empty_v<F> && std::is_default_constructible_v<F>;

  template <class F>
  static decltype(auto) recover([[maybe_unused]] void* callable) {
    if constexpr (std::is_pointer_v<F>) {
      return reinterpret_cast<F>(callable);
    } else if constexpr (kStateless<F>) {
      return F();
    } else {
      return *static_cast<F*>(callable);
    }
  }

  template <class F>
  static HandlerBody body_of([[maybe_unused]] F function, decltype(HandlerBody::boxed) boxed) {
    HandlerBody body{boxed};
    if constexpr (std::is_pointer_v<F>) {
      if (function == nullptr) fail_null();
      body.callable = reinterpret_cast<void*>(function);
    } else if constexpr (!kStateless<F>) {
      body.callable = new F(std::move(function));
      body.destroy = [](void* callable) { delete static_cast<F*>(callable); };
    }
    return body;
  }

  template <class F, class R, class... Args>
  static R call_typed(void* callable, Args... args) {
    return recover<F>(callable)(args...);
  }

  template <class F, class R, class... Args>
  static void call_boxed(void* callable, const Operator& op, ListRef<ValueRef> args,
                         std::span<Value> results) {
    if (!call::fit<Args...>(args)) [[unlikely]] {
      call_specialized({&call_boxed<F, R, Args...>, nullptr, nullptr, callable}, op, args, results);
      return;
    }
    call::unbox_and_call<Args...>(
        [callable](Args... typed) { return call_typed<F, R, Args...>(callable, typed...); }, args,
        results.data());
  }

  template <class F, class R, class... Args>
  static HandlerBody typed_body_of(F function,
                                   std::type_identity<std::function<R(Args...)>> /*f*/) {
    using Result = std::remove_cvref_t<R>;
    HandlerBody body = body_of(std::move(function), &call_boxed<F, Result, call::Passed<Args>...>);
    body.typed = reinterpret_cast<void (*)()>(&call_typed<F, Result, call::Passed<Args>...>);
    body.signature = &call::kSignatureOf<Result, call::Passed<Args>...>;
    return body;
  }

  /// For a function that takes plain numbers where the call has symbolic ones.
  static void call_specialized(const HandlerBody& body, const Operator& op, ListRef<ValueRef> args,
                               std::span<Value> results);
  [[noreturn]] static void fail_null();

  HandlerCell* cell_;
};

}  // namespace opdock
