#pragma once

#include <opdock/ir/interpreter.hpp>

namespace opdock {

/// A graph with no writes that computes what another does, with the same sizes and strides.
class OPDOCK_API Functionalized {
 public:
  /// Throws if a write has no pure form. Symbolic sizes and guards carry over.
  explicit Functionalized(ir::Graph original);

  /// Its inputs are the original's, and then `state()`. Its outputs are the original's, and then
  /// the new value of each of `updated_inputs()`.
  const ir::Graph& graph() const { return pure_.graph(); }
  /// The constants that the original may write to.
  TensorList state() const { return state_; }
  /// Positions among the pure graph's inputs, in order.
  std::span<const size_t> updated_inputs() const { return updated_; }

  /// Takes the original's inputs, runs the pure graph, and copies the new values back.
  std::vector<Tensor> operator()(TensorList inputs) const;

  /// The same effects and results, but it runs both forms, and throws if their values, sizes,
  /// strides or dtypes differ.
  std::vector<Tensor> check(TensorList inputs) const;

 private:
  std::vector<Tensor> with_state(TensorList inputs) const;

  ir::Interpreter original_;
  bool keeps_gradients_;
  std::vector<Tensor> state_;
  std::vector<size_t> updated_;
  ir::Interpreter pure_;
  ir::Interpreter applied_;  ///< the pure graph, and then the copies
};

}  // namespace opdock
