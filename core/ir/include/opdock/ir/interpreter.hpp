#pragma once

#include <opdock/ir/graph.hpp>

#include <functional>
#include <memory>

namespace opdock::ir {

/// Is told of each node just before it runs.
using Observer = std::function<void(const Node&)>;

/// Runs a graph node by node through boxed calls, and frees each value after its last use. It does
/// nothing to tensors but through operators, so autograd, modes and traces see a run as they see
/// any other code, and the inputs may be fake or symbolic.
///
/// An operator may lay its result out otherwise than when the graph was recorded. Where results
/// depend on that (see Aliases::layout_matters), the value is copied to its recorded layout.
/// Elsewhere a `view` that the strides rule out copies, as `reshape` does.
class OPDOCK_API Interpreter {
 public:
  /// Errors call the graph by `noun`.
  explicit Interpreter(Graph graph, std::string_view noun = "graph");
  Interpreter(Interpreter&&) noexcept;
  Interpreter& operator=(Interpreter&&) noexcept;
  ~Interpreter();

  const Graph& graph() const;

  /// Before any node runs, it binds the symbols and checks the inputs' dtypes and sizes, the ranges
  /// and the guards. Inputs may have any strides, unless those steer a trace's writes. Writes to an
  /// input reach the caller's tensor, and what is written must share no memory with another input
  /// or with a constant. An error names the input or the node. Several threads may run at once,
  /// unless the graph writes to its constants.
  std::vector<Value> run(TensorList inputs, const Observer& observer = {}) const;

  /// The same, for a graph whose outputs are tensors or None.
  std::vector<Tensor> operator()(TensorList inputs, const Observer& observer = {}) const;

 private:
  struct Program;
  std::unique_ptr<const Program> program_;
};

}  // namespace opdock::ir
