// One backward pass. All of its state is its own, so passes can nest and can share nodes.
#pragma once

#include <opdock/thread_state.hpp>

#include <vector>

#include "node.hpp"

namespace opdock::autograd {

/// What the thread needs for the operators of backward, for a scope.
class BackwardScope {
 public:
  explicit BackwardScope(bool create_graph)
      : keys_({}, Key::kAutograd, create_graph ? Key::kAutograd : KeySet()),
        outer_(std::exchange(thread_state.no_grad, !create_graph)) {}
  BackwardScope(const BackwardScope&) = delete;
  BackwardScope& operator=(const BackwardScope&) = delete;
  ~BackwardScope() { thread_state.no_grad = outer_; }

 private:
  KeyScope keys_;
  bool outer_;
};

class Pass {
 public:
  /// Finds the nodes between the roots and the targets. Empty edges are ignored. The roots must
  /// outlive the pass.
  Pass(std::span<const Edge> roots, std::span<const Edge> targets);
  /// With every leaf as a target.
  explicit Pass(std::span<const Edge> roots);

  /// Whether a root is, or leads to, this target.
  bool reaches(const Edge& target) const;

  /// Runs the nodes that lead to a target, latest first. It takes one seed for each root, and needs
  /// a BackwardScope.
  void run(std::span<Tensor> seeds, bool create_graph, bool retain_graph);

  /// After `run`. None stands for zeros.
  Tensor gradient(const Edge& target) const;
  /// After `run`: each leaf that got a gradient, with it.
  std::vector<std::pair<Node*, Tensor>> take_leaf_gradients();

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Task {
    Node* node;
    uint32_t first_slot;
    uint32_t first_link = 0;
    bool runs = false;
  };
  /// For one output of a node. Its gradient is in `gradients_`.
  struct Slot {
    uint32_t task;
    bool reached = false;
    bool target = false;
    bool summed = false;  ///< the gradient is a sum that this pass made
  };

  void explore(uint64_t oldest);
  uint32_t reach(const Edge& edge);
  /// The entry of `table_` that has the node's task, or else the free one that would.
  size_t place_of(const Node* node) const;
  uint32_t slot_of(const Edge& edge) const;
  bool is_wanted(uint32_t slot) const;
  void schedule();
  void run_task(const Task& task, bool create_graph, bool retain_graph);
  void accumulate(uint32_t slot, Tensor gradient, bool create_graph);

  std::span<const Edge> roots_;
  std::vector<Task> tasks_;
  std::vector<Slot> slots_;
  std::vector<uint32_t> links_;     ///< for each input of each task, a slot or kNone
  std::vector<uint32_t> table_;     ///< tasks by their nodes' addresses, with open addressing
  std::vector<uint32_t> schedule_;  ///< tasks, earliest first
  std::vector<Tensor> gradients_;
  // The step in hand.
  std::vector<uint8_t> wanted_;
  std::vector<Tensor> produced_;
};

}  // namespace opdock::autograd
