// Tensors with no elements, whose sizes may be expressions.
#include <opdock/device_calls.hpp>

#include <algorithm>

#include "../device/residence.hpp"
#include "../tensor_block.hpp"
#include "solver.hpp"

namespace opdock {
namespace {

using Locked = symbolic::Solver::Locked;

/// On each tensor that holds an expression.
struct SymbolicRecord final : Attachment {
  explicit SymbolicRecord(ShapeEnv& owner)
      : Attachment(Key::kFake), env(owner.shared_from_this()) {}

  static const SymbolicRecord& of(const RawTensor& tensor) {
    return *static_cast<const SymbolicRecord*>(tensor.attachment(Key::kFake));
  }

  std::shared_ptr<ShapeEnv> env;
  bool always_contiguous = true;
  SymInt number = 0;  ///< what a wrapped number stands for
};

ShapeEnv* env_of(SymIntList sizes, SymIntList strides, SymInt offset) {
  for (const SymIntList list : {sizes, strides, SymIntList(offset)}) {
    for (const SymInt item : list) {
      if (item.is_symbolic()) return &ShapeEnv::of(item);
    }
  }
  return nullptr;
}

/// Sizes, strides and an offset, checked on their example values.
class FakeGeometry {
 public:
  FakeGeometry(SymIntList sizes, SymIntList strides, SymInt offset)
      : env_(env_of(sizes, strides, offset)), sizes_(sizes), strides_(strides), offset_(offset) {
    if (env_ == nullptr) {
      check(sizes.bits(), strides.bits(), offset.bits());
      return;
    }
    // One lock for all of it, and no size mode: this is most of what a symbolic call costs.
    const Locked solver(*env_);
    for (const SymInt size : sizes) size_hints_.push_back(solver->hint(size));
    for (const SymInt stride : strides) stride_hints_.push_back(solver->hint(stride));
    check(size_hints_, stride_hints_, solver->hint(offset));
    multiply_out(solver);
  }
  FakeGeometry(const FakeGeometry&) = delete;
  FakeGeometry& operator=(const FakeGeometry&) = delete;

  Tensor over_new_storage(DType dtype) const {
    const auto bytes = static_cast<size_t>(extent_.span * element_size(dtype));
    const size_t block = round_to_block(sizeof(Storage) + impl_bytes(rank()) + extra_bytes());
    Storage* storage = new_storage(block, bytes);
    return finish(place_impl(storage + 1, &storage->abi, nullptr, rank(), extent_, dtype));
  }

  Tensor over(const RawTensor& base) const {
    return finish(new_view(base, rank(), extent_, example_offset_, extra_bytes()));
  }

 private:
  size_t rank() const { return sizes_.size(); }
  size_t extra_bytes() const { return env_ == nullptr ? 0 : ((2 * rank()) + 2) * sizeof(SymInt); }

  void check(IntList sizes, IntList strides, int64_t offset) {
    example_sizes_ = sizes;
    example_strides_ = strides;
    example_offset_ = offset;
    if (strides.empty()) {
      const int64_t numel = checked_numel(sizes);
      extent_ = {numel, numel, true};
    } else {
      extent_ = checked_extent(sizes, strides);
    }
  }

  void multiply_out(const Locked& solver) {
    const auto times = [&](SymInt a, SymInt b) {
      if (!a.is_symbolic() && !b.is_symbolic()) return a * b;
      return a.bits() == 1 ? b : solver->apply(SymOp::kMul, a, b, false);
    };
    dense_.resize(rank());
    SymInt next = 1;
    for (size_t d = rank(); d-- > 0;) {
      dense_[d] = next;
      const SymInt size = sizes_[d];
      SymInt step = size.bits() == 0 ? 1 : size;
      if (size.is_symbolic() && !solver->always(SymOp::kLe, 1, size)) {
        solver->apply(SymOp::kLe, 0, size, false);
        step = solver->apply(SymOp::kMax, size, 1, false);
      }
      const bool same = numel_.bits() == next.bits() && step.bits() == size.bits();
      next = times(next, step);
      numel_ = same ? next : times(numel_, size);
    }
  }

  Tensor finish(TensorImpl* impl) const {
    Tensor result(impl);
    impl->keys = Key::kFake;
    if (strides_.empty()) {
      set_geometry(impl, example_sizes_);
    } else {
      set_geometry(impl, example_sizes_, example_strides_);
    }
    if (env_ == nullptr) return result;

    auto record = std::make_unique<SymbolicRecord>(*env_);
    auto* tail = reinterpret_cast<SymInt*>(impl->abi.dl.strides + rank());
    for (size_t d = 0; d < rank(); ++d) {
      const SymInt stride = strides_.empty() ? dense_[d] : strides_[d];
      record->always_contiguous &= stride.bits() == dense_[d].bits() || sizes_[d].bits() == 1;
      tail[d] = sizes_[d];
      tail[rank() + d] = stride;
    }
    tail[2 * rank()] = offset_;
    tail[(2 * rank()) + 1] = numel_;
    impl->symbolic = true;
    result.attach(std::move(record));
    return result;
  }

  ShapeEnv* env_;  ///< null if all are plain numbers
  SymIntList sizes_;
  SymIntList strides_;
  SymInt offset_;

  IntList example_sizes_;
  IntList example_strides_;
  int64_t example_offset_ = 0;
  Extent extent_{};

  // Only with an env.
  Dims size_hints_;
  Dims stride_hints_;
  SymDims dense_;
  SymInt numel_ = 1;
};

}  // namespace

bool RawTensor::symbolic_is_contiguous() const {
  if (SymbolicRecord::of(*this).always_contiguous) return true;
  if (sym_numel() == 0) return true;
  SymInt dense = 1;
  for (int64_t d = dim(); d-- > 0;) {
    const bool in_step = SymInt::always(SymOp::kEq, sym_stride(d), dense);
    if (!in_step && sym_size(d) != 1 && sym_stride(d) != dense) return false;
    dense *= sym_max(sym_size(d), 1);
  }
  return true;
}

Tensor make_fake(SymIntList sizes, SymIntList strides, DType dtype) {
  Tensor result = FakeGeometry(sizes, strides, 0).over_new_storage(dtype);
  if (device::any_opened()) device::place_fake(result.storage());
  return result;
}

Tensor make_fake_view(const Tensor& base, SymIntList sizes, SymIntList strides, SymInt offset) {
  return FakeGeometry(sizes, strides, offset).over(base);
}

Tensor wrap_symbolic(SymInt number) {
  auto record = std::make_unique<SymbolicRecord>(ShapeEnv::of(number));
  record->number = number;
  Tensor result = FakeGeometry({}, {}, 0).over_new_storage(kInt64);
  result.impl()->wrapped_number = true;
  result.attach(std::move(record));
  return result;
}

Scalar wrapped_value(const RawTensor& number) {
  if (!number.is_wrapped_number()) fail("{} does not stand for a number", describe(number));
  if (number.is_fake()) return SymbolicRecord::of(number).number;
  return Scalar::load(number.address(), number.dtype());
}

}  // namespace opdock
