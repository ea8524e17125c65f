#pragma once

#include "mark.hpp"
#include "outside_memory.hpp"
#include "size_values.hpp"

namespace opdock::tracing {

/// Turns tensors into values and calls into nodes. It serves one thread at a time.
class Recorder {
 public:
  /// A call that is about to run.
  struct Call {
    std::vector<ir::Operand> operands;
    /// Whether an argument has another trace's symbols, and so must go through `localize`.
    bool foreign = false;
  };

  explicit Recorder(bool undoes_writes) : outside_(marks_, undoes_writes) { graph_.set_traced(); }

  SizeValues& sizes() { return sizes_; }
  const ir::Graph& graph() const { return graph_; }
  ir::Graph take_graph() { return std::move(graph_); }

  void add_input(std::string name, const Tensor& stand_in);
  /// Makes `alias` the same value as `tensor`.
  void add_alias(const Tensor& alias, const Tensor& tensor) { marks_.set(alias, value_of(tensor)); }
  void add_output(const Tensor& tensor);

  /// A tensor that the trace has not made becomes a constant.
  ir::ValueId value_of(const Tensor& tensor);

  Call begin(const Operator& op, ListRef<ValueRef> args);
  /// An argument of a call that has begun, in this trace's symbols.
  Value localize(const ValueRef& arg);
  /// Adds the node. It may replace a result by an alias.
  void end(const Operator& op, Call call, ListRef<ValueRef> args, std::span<Value> results,
           bool no_grad);

 private:
  struct Captured {
    ir::ValueId id;
    Tensor local;  ///< for one with foreign sizes, the fake that calls get instead
  };

  const Captured& capture(const Tensor& tensor);
  ir::ValueId read_tensor(const Tensor& tensor, Call& call);
  std::variant<int64_t, ir::ValueId> read_size(SymInt size, Call& call);
  ir::Operand operand(const ValueRef& arg, bool aliased, Call& call);

  ir::Graph graph_;
  Marks marks_;
  OutsideMemory outside_;
  SizeValues sizes_{graph_};
  std::unordered_map<const TensorImpl*, Captured> captured_;
  std::vector<ir::ValueInfo> infos_;  ///< kept between calls for its capacity
};

}  // namespace opdock::tracing
