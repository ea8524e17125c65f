// The graph that forward records. A node never changes once it is built, but for giving up what it
// saved, so threads can share it.
#pragma once

#include <opdock/derivative.hpp>

#include <memory>
#include <span>

#include "saved.hpp"

namespace opdock::autograd {

class Node;

/// A counted reference to one output of a node: where a tensor's gradient goes. That of a constant
/// is empty.
class Edge {
 public:
  Edge() = default;
  Edge(Node& node, uint32_t output);
  Edge(const Edge& other);
  Edge(Edge&& other) noexcept
      : node_(std::exchange(other.node_, nullptr)), output_(other.output_) {}
  Edge& operator=(Edge other) noexcept {
    std::swap(node_, other.node_);
    output_ = other.output_;
    return *this;
  }
  ~Edge();

  explicit operator bool() const { return node_ != nullptr; }
  Node* node() const { return node_; }
  uint32_t output() const { return output_; }

  bool operator==(const Edge& other) const {
    return node_ == other.node_ && (node_ == nullptr || output_ == other.output_);
  }

 private:
  friend class Node;

  Node* node_ = nullptr;
  uint32_t output_ = 0;
};

struct Input {
  Edge edge;
  Outline outline;
};

/// One run of a node. An undefined gradient stands for zeros.
struct Step {
  std::span<const Tensor> grads;    ///< for each output; at least one is defined
  std::span<const uint8_t> wanted;  ///< for each input
  std::span<Tensor> gradients;      ///< for each input, to be set where it is wanted
  bool create_graph;
};

class Node {
 public:
  /// What a node's block must hold after the node itself.
  struct Room {
    size_t inputs = 0;
    size_t saved = 0;
    size_t bytes = 0;  ///< for `keep`
  };

  /// A T in one block with its room, and the edge to its first output. Inputs and saved tensors
  /// are added next.
  template <class T, class... Args>
  static std::pair<T*, Edge> make(const Room& room, Args&&... args) {
    static_assert(noexcept(T(std::forward<Args>(args)...)));
    const size_t bytes =
        sizeof(T) + (room.inputs * sizeof(Input)) + (room.saved * sizeof(Saved)) + room.bytes;
    T* node = new (Pooled::operator new(bytes)) T(std::forward<Args>(args)...);
    return {node, node->start(node + 1, room, bytes)};
  }

  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  /// What it is the gradient of.
  virtual std::string_view name() const = 0;

  /// Unless `retain`, it then frees what it saved, and cannot run again if that was anything.
  void run(const Step& step, bool retain);

  /// Greater than that of every node that it leads to, and of those that its thread made before.
  uint64_t order() const { return order_; }
  std::span<const Input> inputs() const { return {inputs_, input_count_}; }
  uint32_t outputs() const { return outputs_; }

  void add_input(Edge edge, const Outline& outline);
  void save(Tensor tensor) {
    new (saved_ + saved_count_) Saved(std::move(tensor));
    ++saved_count_;
  }
  void set_outputs(uint32_t count) { outputs_ = count; }

  /// A copy in the node's block. It takes `bytes_for(items)` of the room.
  template <class T>
  T* keep(ListRef<T> items) {
    T* copy = reinterpret_cast<T*>(free_);
    for (size_t i = 0; i < items.size(); ++i) new (copy + i) T(items[i]);
    free_ += bytes_for(items);
    return copy;
  }
  template <class T>
  static size_t bytes_for(ListRef<T> items) {
    return ((items.size() * sizeof(T)) + alignof(Node) - 1) & ~(alignof(Node) - 1);
  }
  /// The sizes and dtype of a tensor or None, which take `bytes_for_outline(tensor)`.
  Outline keep_outline(const Tensor& tensor) {
    if (!tensor.defined()) return {};
    return {keep(tensor.sym_sizes()), tensor.dim(), tensor.dtype(), tensor.device()};
  }
  static size_t bytes_for_outline(const Tensor& tensor) {
    return tensor.defined() ? bytes_for(tensor.sym_sizes()) : 0;
  }

 protected:
  Node() = default;
  virtual ~Node();

  virtual void backward(const Step& step) = 0;

  std::span<const Saved> saved() const { return {saved_, saved_count_}; }

 private:
  friend class Edge;

  Edge start(void* tail, const Room& room, size_t bytes) noexcept;
  void release() noexcept;
  void hold_saved(bool retain);
  void let_go_of_saved() noexcept;

  std::atomic<uint32_t> references_ = 1;
  /// Who holds the saved tensors: the graph, until kSpent is set, and each run.
  std::atomic<uint32_t> holders_ = 1;
  uint64_t order_ = 0;
  Input* inputs_ = nullptr;
  Saved* saved_ = nullptr;
  char* free_ = nullptr;
  Node* next_dead_ = nullptr;
  uint32_t input_count_ = 0;
  uint32_t saved_count_ = 0;
  uint32_t outputs_ = 1;
  uint32_t bytes_ = 0;
};

inline Edge::Edge(Node& node, uint32_t output) : node_(&node), output_(output) {
  node.references_.fetch_add(1, std::memory_order_relaxed);
}

inline Edge::Edge(const Edge& other) : node_(other.node_), output_(other.output_) {
  if (node_ != nullptr) node_->references_.fetch_add(1, std::memory_order_relaxed);
}

inline Edge::~Edge() {
  if (node_ != nullptr) node_->release();
}

/// A new place for a gradient to arrive, from which it goes on to `next`, if there is one.
Edge relay(Edge next, const Tensor& like);

}  // namespace opdock::autograd
