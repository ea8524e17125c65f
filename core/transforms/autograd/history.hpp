// Which node a tensor's gradient goes to, as views and writes change that.
//
// A tensor and its views are a family, which keeps the history of their elements. A write through
// one member starts a new generation, and each of the others reads its history afresh when it is
// next used. Members own their family. But the views of a constant are made without autograd, and
// nothing leads from one to another, so once such a view is written to, the storage owns it.
#pragma once

#include <opdock/thread_state.hpp>

#include <mutex>
#include <optional>

#include "region.hpp"

namespace opdock::autograd {

/// Why a family takes no recorded writes.
enum class Seal : uint8_t {
  kNone,
  kLeaf,
  kViewUnderNoGrad,
  kAccumulatedGradient,
  kUndeclaredAlias,  ///< a result that shares elements, where its gradient knows nothing of that
};

struct Family {
  Seal seal = Seal::kNone;
  uint64_t sealed_version = 0;  ///< the storage's, for kUndeclaredAlias
  std::mutex mutex;             ///< guards the rest and the members' edges, unless it is sealed
  uint64_t generation = 0;
  Contents contents;
  /// Of the member that the others are views of, if autograd saw them being made. Their gradients
  /// then pass through its history, after a write too.
  std::optional<Region> base;
};

struct Variable;

/// Whether a tensor, which may be None, requires a gradient.
bool has_history(const Tensor& tensor);
/// Empty for a constant or None.
Edge history_of(const Tensor& tensor);
Seal seal_of(const Tensor& tensor);

/// Takes a tensor out of any family, and gives it this history, which may be empty.
void set_history(const Tensor& tensor, Edge edge);
/// The same, for a tensor that is to take no recorded writes.
void set_history(const Tensor& tensor, Edge edge, Seal seal);
/// Gives a tensor a history of its own, which no recorded write to its storage's family may undo.
void set_leaf_history(const Tensor& tensor, Edge edge);
/// Ends a tensor's history. It stays the base of its views, and must be no view itself.
void forget_history(const Tensor& tensor);

/// Gives a call's result its history. One that `shares` elements with another tensor of the call,
/// or has a history already, is left alone: a sealed alias comes back to be used in its place.
/// Otherwise this returns None.
Tensor adopt_result(const Tensor& result, Edge edge, bool shares);

/// The tensor, or else an alias of it, with this history.
Tensor with_history(const Tensor& tensor, const Edge& edge);

/// Throws if a write, with gradients on, cannot be recorded. It is `recorded` if the tensor or the
/// value requires a gradient, and `note_written` must then follow the write.
void prepare_write(const Tensor& tensor, bool recorded);
void note_written(const Tensor& tensor, Edge value);

/// Whether the storage may own the tensor's history, so that no node of it may save an alias.
inline bool storage_owns_history(const Tensor& tensor) {
  return tensor.storage().keys.has(Key::kAutograd);
}

/// Whether a call with these keys leaves real elements alone. A pure wrapper is fake to no effect.
inline bool is_fake_call(KeySet keys) {
  return thread_state.included.has(Key::kFake) ||
         (keys.has(Key::kFake) && !keys.has(Key::kSubclass));
}

/// A tensor that a call is about to make views of.
class ViewSource {
 public:
  explicit ViewSource(const Tensor& tensor);

  void add(const Tensor& view, Edge edge) const;
  /// With the history of the elements that it lies over.
  void add_by_position(const Tensor& view) const;
  void add_under_no_grad(const Tensor& view) const;

 private:
  const Tensor& tensor_;
  Variable* variable_;  ///< null if autograd does not know the tensor
  uint64_t generation_ = 0;
};

}  // namespace opdock::autograd
