// Reverse-mode differentiation. docs/dispatcher/autograd.md is the manual.
#pragma once

#include <opdock/tensor.hpp>
#include <opdock/thread_state.hpp>

#include <optional>
#include <vector>

namespace opdock {

/// Makes a floating tensor a leaf, whose gradient can be asked for, or a constant again. Call it
/// before other threads see the tensor. Returns the tensor.
OPDOCK_API Tensor set_requires_grad(Tensor tensor, bool required = true);
/// Makes a constant require a gradient as an operator's result does: unlike a leaf, it takes
/// in-place writes. For a tensor that stands in for such a result.
OPDOCK_API void start_history(const Tensor& tensor);

OPDOCK_API bool requires_grad(const Tensor& tensor);
/// Whether it requires a gradient because `set_requires_grad` said so.
OPDOCK_API bool is_leaf(const Tensor& tensor);

struct GradOptions {
  /// What each output's gradient is. For an output of one element it may be None, which means 1.
  std::vector<Tensor> grad_outputs = {};
  /// Records backward itself, so that the gradients can be differentiated.
  bool create_graph = false;
  /// Keeps the saved tensors for another backward. The default is `create_graph`.
  std::optional<bool> retain_graph = {};
  /// Gives None for an input that no output depends on, in place of an error.
  bool allow_unused = false;
};

/// The gradient of the outputs' sum for each input. It computes nothing that they do not need, and
/// accumulates nothing. Gradients may share elements, so clone one before writing to it.
OPDOCK_API std::vector<Tensor> grad(TensorList outputs, TensorList inputs,
                                    const GradOptions& options = {});

struct BackwardOptions {
  std::vector<Tensor> grad_outputs = {};
  bool retain_graph = false;
};

/// Adds to the accumulated gradient of each leaf that the outputs depend on. If it throws before
/// all of these gradients are known, it has changed none.
OPDOCK_API void backward(TensorList outputs, const BackwardOptions& options = {});

/// The sum of what `backward` has given a leaf, or None. It shares elements with no other tensor,
/// and a later `backward` replaces it rather than writing to it.
OPDOCK_API Tensor accumulated_grad(const Tensor& leaf);
/// The same, and the leaf starts again from None.
OPDOCK_API Tensor take_grad(const Tensor& leaf);

/// Whether this thread's calls are recorded.
inline bool is_grad_enabled() {
  return !thread_state.no_grad && !thread_state.excluded.has(Key::kAutograd);
}

/// Records nothing on this thread, for a scope. Results are constants, and leaves take writes.
class NoGrad {
 public:
  NoGrad() : outer_(std::exchange(thread_state.no_grad, true)) {}
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad() { thread_state.no_grad = outer_; }

 private:
  bool outer_;
};

/// Records again for a scope, inside NoGrad, a custom function or a handler below autograd.
class EnableGrad {
 public:
  EnableGrad() : outer_(std::exchange(thread_state.no_grad, false)) {}
  EnableGrad(const EnableGrad&) = delete;
  EnableGrad& operator=(const EnableGrad&) = delete;
  ~EnableGrad() { thread_state.no_grad = outer_; }

 private:
  bool outer_;
  KeyScope allowed_{{}, {}, Key::kAutograd};
};

}  // namespace opdock
