#include "leaf.hpp"

#include <opdock/autograd.hpp>
#include <opdock/device.hpp>
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>
#include <opdock/shape/layout.hpp>

#include <algorithm>

#include "history.hpp"

namespace opdock {
namespace autograd {
namespace {

/// Whether a gradient can be kept with no copy: it fills its storage, which nothing else can see.
bool is_private(const Tensor& gradient) {
  if (!active_keys(gradient.keys()).empty() || gradient.keys().has(Key::kAutograd)) return false;
  const Storage& storage = gradient.storage();
  return gradient.impl()->references.load(std::memory_order_acquire) == 1 &&
         storage.references.load(std::memory_order_acquire) == 1 && !storage.read_only &&
         std::cmp_equal(gradient.numel() * element_size(gradient.dtype()), storage.abi.bytes) &&
         std::ranges::count(gradient.strides(), 0) == 0;
}

/// Those of `empty_like`, or none for a contiguous or a symbolic tensor.
Dims strides_for(const RawTensor& leaf) {
  shape::Spec<RawTensor> spec(leaf.sizes(), leaf.dtype());
  if (!leaf.is_symbolic()) shape::follow_layout<RawTensor>(spec, &leaf);
  return spec.strides;
}

void require_defined(const Tensor& tensor) {
  if (!tensor.defined()) fail("the tensor is None");
}

void require_floating(const Tensor& tensor) {
  if (kFloatingDTypes.contains(tensor.dtype())) return;
  fail("a tensor of {} has no gradient; convert it to a floating dtype", tensor.dtype());
}

/// Null for any other tensor. The tensor keeps the node alive.
Leaf* leaf_node(const Tensor& tensor) {
  // A view of a leaf has the same seal, and another node.
  return seal_of(tensor) == Seal::kLeaf ? dynamic_cast<Leaf*>(history_of(tensor).node()) : nullptr;
}

Leaf& require_leaf(const Tensor& tensor) {
  require_defined(tensor);
  if (Leaf* leaf = leaf_node(tensor)) return *leaf;
  if (has_history(tensor)) fail("only a leaf accumulates a gradient; for a result, use grad()");
  fail("the tensor requires no gradient; call set_requires_grad before using it");
}

}  // namespace

void Leaf::require_fit(const Tensor& gradient) const {
  if (active_keys({}).has(Key::kTracer) && tracer_ != thread_state.tracers) {
    fail(
        "a replay could not accumulate on a leaf from outside the trace; use grad(), or make the "
        "leaf an input");
  }
  if (fake_ || !is_fake_call(gradient.keys())) return;
  fail("a real leaf cannot accumulate a fake gradient; use grad(), or make the leaf an input");
}

void Leaf::accumulate(Tensor gradient) {
  // Operators run a user's modes, so none runs under the lock.
  Tensor before = sum();
  while (true) {
    Tensor after;
    if (before.defined()) {
      after = add(before, gradient);
    } else {
      if (strides_.empty() || gradient.keys().has(Key::kSubclass)) {
        const bool fits = is_private(gradient) && gradient.is_contiguous();
        if (!fits) gradient = clone(gradient, MemoryFormat::kContiguous);
      } else if (!is_private(gradient) || gradient.strides() != strides_.list()) {
        const UseDevice there(gradient.device());
        gradient = copy(empty_strided(gradient.sym_sizes(), strides_, gradient.dtype()), gradient);
      }
      after = gradient;
    }
    // With a history, the sum could lead back to this node.
    set_history(after, {}, Seal::kAccumulatedGradient);
    Tensor replaced = std::move(before);
    const std::scoped_lock lock(mutex_);
    if (sum_.is_same(replaced)) {
      sum_ = std::move(after);
      return;
    }
    before = sum_;
  }
}

Tensor Leaf::sum() {
  const std::scoped_lock lock(mutex_);
  return sum_;
}

Tensor Leaf::take_sum() {
  const std::scoped_lock lock(mutex_);
  return std::move(sum_);
}

}  // namespace autograd

Tensor set_requires_grad(Tensor tensor, bool required) {
  using namespace autograd;
  require_defined(tensor);
  if (has_history(tensor) == required) return tensor;
  if (required) {
    require_floating(tensor);
    set_leaf_history(tensor, Node::make<Leaf>({}, tensor.is_fake(), strides_for(tensor)).second);
  } else {
    if (!is_leaf(tensor)) fail("only a leaf can stop requiring a gradient; use detach or detach_");
    forget_history(tensor);
  }
  return tensor;
}

void start_history(const Tensor& tensor) {
  using namespace autograd;
  require_defined(tensor);
  require_floating(tensor);
  if (has_history(tensor)) return;
  prepare_write(tensor, true);
  note_written(tensor, relay({}, tensor));
}

bool requires_grad(const Tensor& tensor) { return autograd::has_history(tensor); }

bool is_leaf(const Tensor& tensor) { return autograd::leaf_node(tensor) != nullptr; }

Tensor accumulated_grad(const Tensor& leaf) { return autograd::require_leaf(leaf).sum(); }

Tensor take_grad(const Tensor& leaf) { return autograd::require_leaf(leaf).take_sum(); }

}  // namespace opdock
