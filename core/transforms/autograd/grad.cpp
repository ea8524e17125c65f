// The two ways to run backward.
#include <opdock/autograd.hpp>
#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>

#include "history.hpp"
#include "leaf.hpp"
#include "pass.hpp"

namespace opdock {
namespace {

using namespace autograd;

/// `kind` is "output" or "input".
std::vector<Edge> edges_of(TensorList tensors, const char* kind, bool allow_constants) {
  if (tensors.empty()) fail("there is no {}", kind);
  std::vector<Edge> edges;
  edges.reserve(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].defined()) fail("{} {} is None", kind, i);
    edges.push_back(history_of(tensors[i]));
    if (edges.back() || allow_constants) continue;
    fail(
        "{} {} requires no gradient; call set_requires_grad on the leaves, and use them outside "
        "NoGrad",
        kind, i);
  }
  return edges;
}

Tensor seed_for(const Tensor& output, const Tensor& given, size_t position) {
  if (!given.defined()) {
    if (output.sym_numel() == 1) return ones_like(output);
    fail("output {} is {}; sum it, or give its gradient in grad_outputs", position,
         describe_shape(output.RawTensor::sizes()));
  }
  if (given.sym_sizes() != output.sym_sizes()) {
    fail("output {} is {} and its gradient is {}; their sizes must match", position,
         describe_shape(output.RawTensor::sizes()), describe_shape(given.RawTensor::sizes()));
  }
  return to(given, output.device(), output.dtype());
}

std::vector<Tensor> seeds_for(TensorList outputs, const std::vector<Tensor>& given) {
  if (!given.empty() && given.size() != outputs.size()) {
    fail("there are {} outputs and {} grad_outputs; give one for each", outputs.size(),
         given.size());
  }
  std::vector<Tensor> seeds;
  seeds.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    seeds.push_back(seed_for(outputs[i], given.empty() ? Tensor() : given[i], i));
  }
  return seeds;
}

}  // namespace

std::vector<Tensor> grad(TensorList outputs, TensorList inputs, const GradOptions& options) {
  const std::vector<Edge> targets = edges_of(inputs, "input", false);
  const std::vector<Edge> roots = edges_of(outputs, "output", options.allow_unused);
  Pass pass(roots, targets);
  for (size_t i = 0; i < targets.size(); ++i) {
    if (options.allow_unused || pass.reaches(targets[i])) continue;
    fail("no output depends on input {}; set allow_unused to get None for it", i);
  }
  const BackwardScope scope(options.create_graph);
  std::vector<Tensor> seeds = seeds_for(outputs, options.grad_outputs);
  pass.run(seeds, options.create_graph, options.retain_graph.value_or(options.create_graph));

  std::vector<Tensor> gradients;
  gradients.reserve(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    Tensor gradient = pass.gradient(targets[i]);
    if (!gradient.defined() && pass.reaches(targets[i])) gradient = zeros_like(inputs[i]);
    // A seed or a saved tensor may have come through as it is.
    if (!options.create_graph && has_history(gradient)) gradient = detach(gradient);
    gradients.push_back(std::move(gradient));
  }
  return gradients;
}

void backward(TensorList outputs, const BackwardOptions& options) {
  const std::vector<Edge> roots = edges_of(outputs, "output", false);
  Pass pass(roots);
  const BackwardScope scope(false);
  std::vector<Tensor> seeds = seeds_for(outputs, options.grad_outputs);
  pass.run(seeds, false, options.retain_graph);
  auto found = pass.take_leaf_gradients();
  for (const auto& [node, gradient] : found) static_cast<Leaf*>(node)->require_fit(gradient);
  for (auto& [node, gradient] : found) static_cast<Leaf*>(node)->accumulate(std::move(gradient));
}

}  // namespace opdock
