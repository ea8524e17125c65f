#include "node.hpp"

#include <opdock/fail.hpp>

namespace opdock::autograd {
namespace {

constexpr uint32_t kSpent = uint32_t{1} << 31U;

struct ThreadNodes {
  uint64_t latest_order = 0;
  Node* dead = nullptr;
  bool freeing = false;
};

constinit thread_local ThreadNodes thread_nodes [[gnu::tls_model("initial-exec")]];

class Relay final : public Node {
 public:
  std::string_view name() const override { return "an alias"; }

 private:
  void backward(const Step& step) override { step.gradients[0] = step.grads[0]; }
};

}  // namespace

Edge Node::start(void* tail, const Room& room, size_t bytes) noexcept {
  order_ = ++thread_nodes.latest_order;
  inputs_ = static_cast<Input*>(tail);
  saved_ = reinterpret_cast<Saved*>(inputs_ + room.inputs);
  free_ = reinterpret_cast<char*>(saved_ + room.saved);
  bytes_ = static_cast<uint32_t>(bytes);
  Edge first;
  first.node_ = this;
  return first;
}

Node::~Node() {
  std::destroy_n(saved_, saved_count_);
  std::destroy_n(inputs_, input_count_);
}

void Node::add_input(Edge edge, const Outline& outline) {
  if (edge && edge.node()->order_ >= order_) {
    order_ = std::max(edge.node()->order_, thread_nodes.latest_order) + 1;
    thread_nodes.latest_order = order_;
  }
  new (inputs_ + input_count_++) Input{std::move(edge), outline};
}

void Node::release() noexcept {
  if (references_.load(std::memory_order_acquire) != 1 &&
      references_.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  // Nodes that end because this one does wait their turn, so that a long chain needs no stack.
  ThreadNodes& nodes = thread_nodes;
  next_dead_ = std::exchange(nodes.dead, this);
  if (std::exchange(nodes.freeing, true)) return;
  while (Node* node = nodes.dead) {
    nodes.dead = node->next_dead_;
    const size_t bytes = node->bytes_;
    node->~Node();
    Pooled::operator delete(node, bytes);
  }
  nodes.freeing = false;
}

void Node::hold_saved(bool retain) {
  uint32_t holders = holders_.load(std::memory_order_relaxed);
  // The last run takes over the graph's hold.
  while ((holders & kSpent) == 0) {
    if (holders_.compare_exchange_weak(holders, retain ? holders + 1 : holders | kSpent,
                                       std::memory_order_acquire)) {
      return;
    }
  }
  fail("an earlier backward freed the tensors that it saved; give that one retain_graph");
}

void Node::let_go_of_saved() noexcept {
  if (holders_.load(std::memory_order_acquire) == (kSpent | 1U) ||
      holders_.fetch_sub(1, std::memory_order_acq_rel) == (kSpent | 1U)) {
    for (Saved& each : std::span(saved_, saved_count_)) each.release();
  }
}

void Node::run(const Step& step, bool retain) {
  if (saved_count_ == 0) {
    backward(step);
    return;
  }
  hold_saved(retain);
  try {
    backward(step);
  } catch (...) {
    let_go_of_saved();
    throw;
  }
  let_go_of_saved();
}

Edge relay(Edge next, const Tensor& like) {
  auto [node, edge] = Node::make<Relay>({.inputs = 1, .bytes = Node::bytes_for_outline(like)});
  node->add_input(std::move(next), node->keep_outline(like));
  return std::move(edge);
}

}  // namespace opdock::autograd
