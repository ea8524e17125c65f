#include "pass.hpp"

#include <opdock/device.hpp>
#include <opdock/ops.hpp>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "fit.hpp"

namespace opdock::autograd {
namespace {

constexpr size_t kUsualTasks = 128;

/// A formula makes tensors where its gradient is, and may mix in the host indices that it saved.
class BesideGradient {
 public:
  explicit BesideGradient(const Tensor& gradient) : there_(gradient.device()) {}
  BesideGradient(const BesideGradient&) = delete;
  BesideGradient& operator=(const BesideGradient&) = delete;
  ~BesideGradient() { thread_state.in_decomposition = outer_; }

 private:
  UseDevice there_;
  bool outer_ = std::exchange(thread_state.in_decomposition, true);
};

}  // namespace

Pass::Pass(std::span<const Edge> roots, std::span<const Edge> targets) : roots_(roots) {
  uint64_t oldest = UINT64_MAX;
  for (const Edge& target : targets) {
    if (target) oldest = std::min(oldest, target.node()->order());
  }
  explore(oldest);
  for (const Edge& target : targets) {
    if (reaches(target)) slots_[slot_of(target)].target = true;
  }
  schedule();
}

Pass::Pass(std::span<const Edge> roots) : roots_(roots) {
  explore(0);
  for (const Task& task : tasks_) {
    // Every other node has inputs.
    if (task.node->inputs().empty()) slots_[task.first_slot].target = true;
  }
  schedule();
}

void Pass::explore(uint64_t oldest) {
  tasks_.reserve(kUsualTasks);
  slots_.reserve(kUsualTasks);
  links_.reserve(2 * kUsualTasks);
  table_.assign(4 * kUsualTasks, kNone);
  const auto visit = [&](const Edge& edge) {
    return edge && edge.node()->order() >= oldest ? reach(edge) : kNone;
  };
  for (const Edge& root : roots_) visit(root);
  for (size_t i = 0; i < tasks_.size(); ++i) {  // it grows
    tasks_[i].first_link = static_cast<uint32_t>(links_.size());
    for (const Input& input : tasks_[i].node->inputs()) links_.push_back(visit(input.edge));
  }
}

size_t Pass::place_of(const Node* node) const {
  const size_t mask = table_.size() - 1;
  size_t place = (reinterpret_cast<uintptr_t>(node) * 0x9E3779B97F4A7C15U >> 32U) & mask;
  while (table_[place] != kNone && tasks_[table_[place]].node != node) place = (place + 1) & mask;
  return place;
}

uint32_t Pass::reach(const Edge& edge) {
  if (2 * tasks_.size() >= table_.size()) {
    table_.assign(4 * table_.size(), kNone);
    for (uint32_t i = 0; i < tasks_.size(); ++i) table_[place_of(tasks_[i].node)] = i;
  }
  uint32_t& task = table_[place_of(edge.node())];
  if (task == kNone) {
    task = static_cast<uint32_t>(tasks_.size());
    tasks_.push_back({edge.node(), static_cast<uint32_t>(slots_.size())});
    for (uint32_t i = 0; i < edge.node()->outputs(); ++i) slots_.push_back({task});
  }
  const uint32_t slot = tasks_[task].first_slot + edge.output();
  slots_[slot].reached = true;
  return slot;
}

uint32_t Pass::slot_of(const Edge& edge) const {
  const uint32_t task = edge ? table_[place_of(edge.node())] : kNone;
  return task == kNone ? kNone : tasks_[task].first_slot + edge.output();
}

bool Pass::reaches(const Edge& target) const {
  const uint32_t slot = slot_of(target);
  return slot != kNone && slots_[slot].reached;
}

bool Pass::is_wanted(uint32_t slot) const {
  return slot != kNone && (slots_[slot].target || tasks_[slots_[slot].task].runs);
}

// The reverse of forward's order keeps few gradients alive, and is the same on every run.
void Pass::schedule() {
  schedule_.resize(tasks_.size());
  std::iota(schedule_.rbegin(), schedule_.rend(), 0);
  std::ranges::sort(schedule_, {},
                    [&](uint32_t i) { return std::pair(tasks_[i].node->order(), i); });
  size_t widest = 0;
  for (const uint32_t i : schedule_) {
    Task& task = tasks_[i];
    const auto links = std::span(links_).subspan(task.first_link, task.node->inputs().size());
    task.runs = std::ranges::any_of(links, [&](uint32_t slot) { return is_wanted(slot); });
    widest = std::max(widest, links.size());
  }
  wanted_.resize(widest);
  produced_.resize(widest);
  gradients_.resize(slots_.size());
}

void Pass::run(std::span<Tensor> seeds, bool create_graph, bool retain_graph) {
  for (size_t i = 0; i < roots_.size(); ++i) {
    const uint32_t slot = slot_of(roots_[i]);
    if (is_wanted(slot) && seeds[i].defined()) accumulate(slot, std::move(seeds[i]), create_graph);
  }
  for (const uint32_t i : std::views::reverse(schedule_)) {
    if (!tasks_[i].runs) continue;
    try {
      run_task(tasks_[i], create_graph, retain_graph);
    } catch (Error& error) {
      error.blame("the gradient of " + std::string(tasks_[i].node->name()));
      throw;
    }
  }
}

void Pass::run_task(const Task& task, bool create_graph, bool retain_graph) {
  const std::span<const Input> inputs = task.node->inputs();
  const auto grads = std::span(gradients_).subspan(task.first_slot, task.node->outputs());
  const auto first = std::ranges::find_if(grads, &Tensor::defined);
  if (first == grads.end()) return;
  const BesideGradient scope(*first);
  const uint32_t* links = links_.data() + task.first_link;
  for (size_t i = 0; i < inputs.size(); ++i) wanted_[i] = is_wanted(links[i]) ? 1 : 0;

  task.node->run({grads, std::span(wanted_).first(inputs.size()),
                  std::span(produced_).first(inputs.size()), create_graph},
                 retain_graph);

  for (size_t i = 0; i < grads.size(); ++i) {
    if (!slots_[task.first_slot + i].target) grads[i] = {};
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor gradient = std::move(produced_[i]);
    if (wanted_[i] == 0 || !gradient.defined()) continue;
    fit_gradient(gradient, inputs[i].outline);
    accumulate(links[i], std::move(gradient), create_graph);
  }
}

void Pass::accumulate(uint32_t slot, Tensor gradient, bool create_graph) {
  Tensor& total = gradients_[slot];
  if (!total.defined()) {
    total = std::move(gradient);
    return;
  }
  // A feature may have kept the sum that it saw being made.
  const bool unseen = !create_graph && active_keys(total.keys() | gradient.keys()).empty();
  if (unseen && slots_[slot].summed) {
    add_(total, gradient);
  } else {
    total = add(total, gradient);
    slots_[slot].summed = unseen;
  }
}

Tensor Pass::gradient(const Edge& target) const {
  return reaches(target) ? gradients_[slot_of(target)] : Tensor();
}

std::vector<std::pair<Node*, Tensor>> Pass::take_leaf_gradients() {
  std::vector<std::pair<Node*, Tensor>> found;
  for (const Task& task : tasks_) {
    Tensor& gradient = gradients_[task.first_slot];
    if (gradient.defined()) found.emplace_back(task.node, std::move(gradient));
  }
  return found;
}

}  // namespace opdock::autograd
