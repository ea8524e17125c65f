#pragma once

#include <opdock/library.hpp>

namespace opdock {

template <class Signature>
class TypedOperator;

/// Calls any operator with C++ types, such as one that a Library defined.
template <class R, class... Args>
class TypedOperator<R(Args...)> {
 public:
  using Result = std::remove_cvref_t<R>;

  /// Throws unless the types fit the operator's signature.
  explicit TypedOperator(OperatorName op) : op_(&op.find()) { call::require_fit(*op_, kSignature); }

  const Operator& op() const { return *op_; }

  Result operator()(call::Passed<Args>... args) const {
    // The boxed call also says whether the schema allows a None, and fixes a symbolic size.
    KeySet keys;
    if (op_->is_generated() || !(is_plain(args, keys) && ...)) {
      return boxed([](const Operator& op, auto... rest) { op.call(rest...); }, args...);
    }
    try {
      const std::initializer_list<ValueRef> values{ValueRef(args)...};
      const Stop stop(*op_, active_keys(keys), values);
      const HandlerBody& body = stop.body();
      if (body.signature != nullptr && body.signature->hash == kSignature.hash) {
        return reinterpret_cast<Result (*)(void*, call::Passed<Args>...)>(body.typed)(body.callable,
                                                                                      args...);
      }
      Value results[kResults + 1];
      body.boxed(body.callable, *op_, values, {results, kResults});
      return call::Returned<Result>::take(results);
    } catch (Error& error) {
      error.blame(op_->name());
      throw;
    }
  }

  /// From inside a handler: calls it below the handler's key.
  Result redispatch(call::Passed<Args>... args) const {
    return boxed(&opdock::redispatch, args...);
  }

 private:
  static constexpr const call::CppSignature& kSignature =
      call::kSignatureOf<Result, call::Passed<Args>...>;
  static constexpr size_t kResults = kSignature.results.size();

  /// False for a missing tensor and for a symbolic size. It adds the argument's keys.
  template <class T>
  static bool is_plain(const T& arg, KeySet& keys) {
    if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, TensorList>) {
      keys = keys | call::keys_of(arg);
    }
    if constexpr (std::is_same_v<T, Tensor>) return arg.defined();
    return !ValueRef(arg).is_symbolic();
  }

  template <class Call>
  Result boxed(Call function, call::Passed<Args>... args) const {
    Value results[kResults + 1];
    const std::initializer_list<ValueRef> values{ValueRef(args)...};
    function(*op_, ListRef<ValueRef>(values), std::span(results, kResults));
    return call::Returned<Result>::take(results);
  }

  const Operator* op_;
};

}  // namespace opdock
