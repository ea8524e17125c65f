// Tensors that are kept for backward.
#pragma once

#include <opdock/tensor.hpp>

namespace opdock::autograd {

/// A tensor, or None, with its version. Its storage knows of it: after `add_(x, mul(x, x))`, x
/// leads to a node that saved x, and neither would end unless the write could drop the saved one.
class Saved {
 public:
  explicit Saved(Tensor tensor);
  Saved(const Saved&) = delete;
  Saved& operator=(const Saved&) = delete;
  ~Saved() { release(); }

  /// Throws if it was written to since. `name` is for that error.
  const Tensor& get(std::string_view name) const {
    if (tensor_.defined() ? tensor_.version() != version_ : storage_ != nullptr) fail_changed(name);
    return tensor_;
  }

  void release() noexcept;

  /// Releases all that are over the storage of a tensor that was just written to.
  static void release_all_over(const Tensor& written);

 private:
  [[noreturn]] static void fail_changed(std::string_view name);
  /// The caller holds the storage's mutex.
  Tensor unlink() noexcept;

  Tensor tensor_;
  uint64_t version_ = 0;
  const Storage* storage_ = nullptr;  ///< null if it is on no list
  Saved* next_ = nullptr;
  Saved** link_ = nullptr;
};

// These two call operators, so that a subclass survives and a tracer follows. Modes do not see
// them, since what a mode sees must not depend on whether gradients are on.

/// An alias with no history. A node that saved its own result would never end.
Tensor hidden_alias(const Tensor& tensor);
Tensor hidden_clone(const Tensor& tensor);

}  // namespace opdock::autograd
