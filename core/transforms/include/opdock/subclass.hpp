// Tensors that carry a handler, which gets every call that they take part in.
#pragma once

#include <opdock/map_tensors.hpp>
#include <opdock/mode.hpp>

#include <memory>

namespace opdock {

/// The handler of a subclass tensor. Several tensors may share one.
class OPDOCK_API Subclass : public std::enable_shared_from_this<Subclass> {
 public:
  virtual ~Subclass();

  /// Gets a call that has one of its tensors among the arguments, after autograd and the modes.
  /// Returning false declines, and the next kind of subclass among the arguments is asked.
  virtual bool dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) = 0;

  /// The tensors that the handler holds.
  virtual std::vector<Tensor> inner() const { return {}; }

  /// A tensor like this handler's around other parts: an alias's plain tensor, and then `inner()`.
  /// The default serves an alias that holds nothing else.
  virtual Tensor rebuild(TensorList parts);

  /// Whether this handler speaks for the other's tensors too. By default, if they have one type.
  virtual bool same_kind(const Subclass& other) const;

  /// The call as it would go if each alias of this kind were its plain tensor. A result that is
  /// such a plain tensor comes back as the alias, and other results as they are.
  void call_default(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) const;

  /// Makes each result an alias that carries this handler, unless it is among the arguments or has
  /// this kind already.
  void adopt(ListRef<ValueRef> args, std::span<Value> results);
};

/// Sends every call of a scope through `handler.call_default`, so that a handler can use typed
/// functions on its own arguments.
class OPDOCK_API DefaultBehaviour : Mode {
 public:
  explicit DefaultBehaviour(const Subclass& handler) : handler_(handler) {}

 private:
  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override;

  const Subclass& handler_;
  UseMode use_{*this};
};

/// An alias of `plain` that carries `handler`. `plain` may be of a subclass itself. To autograd the
/// result is a new leaf, as after `detach`.
OPDOCK_API Tensor make_subclass(const Tensor& plain, std::shared_ptr<Subclass> handler);

/// A pure wrapper: a tensor with no elements of its own, laid out as `like` is.
OPDOCK_API Tensor make_wrapper(const Tensor& like, DType dtype, std::shared_ptr<Subclass> handler);

/// The outermost handler, or null.
OPDOCK_API Subclass* subclass_of(const Tensor& tensor);

/// Null unless the outermost handler is a T.
template <class T>
T* subclass_as(const Tensor& tensor) {
  return dynamic_cast<T*>(subclass_of(tensor));
}

/// The tensors of no subclass that `tensor` is made of, at any depth. Such a tensor gives itself.
OPDOCK_API std::vector<Tensor> leaves_of(const Tensor& tensor);

/// A tensor of the same subclasses around other leaves, in the order of `leaves_of(tensor)`.
OPDOCK_API Tensor with_leaves(const Tensor& tensor, TensorList leaves);

}  // namespace opdock
