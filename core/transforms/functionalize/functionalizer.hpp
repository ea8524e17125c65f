// Replaces the writes of a program that runs on fake tensors.
//
// The program keeps the tensors that it was given, as handles with the right layout. Each handle
// stands for a pure value, which a write replaces. A view is recorded when it is first read, and
// again after each write to its base.
#pragma once

#include <opdock/dispatch.hpp>

#include <deque>
#include <unordered_map>

namespace opdock {

/// It sees this thread's calls while it lives.
class Functionalizer {
 public:
  Functionalizer();
  Functionalizer(const Functionalizer&) = delete;
  Functionalizer& operator=(const Functionalizer&) = delete;
  ~Functionalizer();

  /// Says that writes to `input` must end up within its own elements.
  void add_input(const Tensor& input);
  /// Makes `captured` stand for the elements of `input` that have its strides and offset.
  void add_state(const Tensor& captured, const Tensor& input);

  /// The pure value that a tensor stands for now.
  Tensor current(const Tensor& tensor);
  bool was_written(const Tensor& input) const;

  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results);

 private:
  /// A base, or one step from a base to a view.
  struct Handle {
    Tensor tensor;
    Tensor value = {};
    uint64_t writes = 0;  ///< to the base, when `value` was made
    bool is_input = false;
    Handle* base = this;
    // For a view:
    Handle* parent = nullptr;
    const Operator* op = nullptr;
    std::vector<Value> args = {};
    bool no_grad = false;
    int depth = 0;
    bool plain = true;  ///< each step to it stays within its parent, and passes gradients on
  };

  Handle& handle_of(const Tensor& tensor);
  const Tensor& refresh(Handle& handle);
  void add_view(const Tensor& view, const Operator& op, ListRef<ValueRef> args);
  static void shorten(Handle& view);
  void write(Handle& destination, const Tensor& value);
  Tensor scatter_to_base(Handle& view, const Tensor& value);

  std::deque<Handle> handles_;
  std::unordered_map<const TensorImpl*, Handle*> by_tensor_;
  Functionalizer* outer_;
  KeyScope keys_;
};

}  // namespace opdock
