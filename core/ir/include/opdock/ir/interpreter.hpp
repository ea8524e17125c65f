#pragma once

#include <opdock/ir/graph.hpp>

#include <memory>

namespace opdock::ir {

/// Runs a graph node by node through boxed calls, and frees each value after its last use.
///
/// An operator may lay its result out otherwise than when the graph was recorded. Where results
/// depend on that (see Aliases::layout_matters), the value is copied to its recorded layout.
/// Elsewhere a `view` that the strides rule out copies, as `reshape` does.
class OPDOCK_API Interpreter {
 public:
  explicit Interpreter(Graph graph);
  Interpreter(Interpreter&&) noexcept;
  Interpreter& operator=(Interpreter&&) noexcept;
  ~Interpreter();

  const Graph& graph() const;

  /// Inputs that have metadata must have its sizes and dtype, and may have any strides. Writes to
  /// an input reach the caller's tensor. An error names the input or the node. Several threads may
  /// run at once, unless the graph writes to its constants.
  std::vector<Value> run(TensorList inputs) const;

 private:
  struct Program;
  std::unique_ptr<const Program> program_;
};

}  // namespace opdock::ir
