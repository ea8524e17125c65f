// A decomposition in a kernel's place.
#include "decomposed.hpp"

#include <opdock/call/launch.hpp>
#include <opdock/call/output.hpp>
#include <opdock/device_calls.hpp>

#include "device_copy.hpp"

namespace opdock::call {
namespace {

constinit thread_local const Operator* kept_whole = nullptr;

class KeepWhole {
 public:
  explicit KeepWhole(const Operator& op) : outer_(std::exchange(kept_whole, &op)) {}
  KeepWhole(const KeepWhole&) = delete;
  KeepWhole& operator=(const KeepWhole&) = delete;
  ~KeepWhole() { kept_whole = outer_; }

 private:
  const Operator* outer_;
};

/// Whether it is all of a storage that nobody else sees, as a kernel's result is.
bool is_fresh(const RawTensor& tensor, const RawTensor& like) {
  const Storage& storage = tensor.storage();
  return tensor.impl()->references == 1 && storage.references == 1 && !storage.read_only &&
         !tensor.is_wrapped_number() && tensor.storage_offset() == 0 &&
         storage.abi.bytes == like.storage().abi.bytes && tensor.device() == like.device();
}

/// A program's views rely on the strides that the shape rule gives.
Tensor laid_out(Tensor result, const RawTensor& like) {
  const RawTensor& raw = result;
  if (raw.dtype() != like.dtype() || raw.sizes() != like.sizes()) {
    fail(ErrorCode::kInternal, "its decomposition gave {}, and its shape rule says {}",
         describe(raw), describe(like));
  }
  bool same = is_fresh(raw, like);
  if (same && raw.strides() == like.strides()) return result;
  for (int64_t d = 0; d < like.dim(); ++d) {
    same = same && (like.size(d) == 1 || raw.stride(d) == like.stride(d));
  }
  if (same) return make_view(raw, like.sizes(), like.strides(), 0);
  Tensor fresh = allocate_tensor(like.sizes(), like.strides(), like.dtype(), like.device());
  launch_copy(fresh, raw);
  return fresh;
}

/// False if a temporary is too large for the device.
bool try_decomposition(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  // The way to a kernel switches kBackend off, and each piece must find its own device and kernel.
  const KeyScope pieces({}, {}, Key::kBackend);
  try {
    op.decompose(args, results);
    return true;
  } catch (const device::BufferTooLarge&) {
    if (op.schema().kind == OpKind::kComposite) throw;
    return false;
  }
}

}  // namespace

bool may_decompose(const Operator& op) { return !device::any_opened() || kept_whole != &op; }

void decompose_call(const Operator& op, const Tensor* into, ListRef<ValueRef> args,
                    std::span<Value> results) {
  if (!try_decomposition(op, args, results)) {
    const KeepWhole whole(op);
    op.call(args, results);
  }
  if (into != nullptr) {
    assign(*into, results[0].tensor());
    results[0] = Tensor();
  } else if (op.schema().kind != OpKind::kComposite) {
    std::vector<Value> likes(results.size());
    op.infer(args, likes);
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = laid_out(results[i].take_tensor(), likes[i].tensor());
    }
  }
}

}  // namespace opdock::call
