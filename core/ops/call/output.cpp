#include <opdock/call/output.hpp>
#include <opdock/device_calls.hpp>
#include <opdock/ops.hpp>

#include <algorithm>
#include <vector>

namespace opdock::call {
namespace {

using device::span_of;

/// Marks each element's place. Only strides that interleave, from as_strided, come this far.
bool visits_a_place_twice(const RawTensor& tensor) {
  if (tensor.numel() > span_of(tensor)) return true;
  std::vector<bool> seen(static_cast<size_t>(span_of(tensor)));
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    int64_t place = 0;
    int64_t rest = i;
    for (int64_t d = 0; d < tensor.dim(); rest /= tensor.size(d++)) {
      place += rest % tensor.size(d) * tensor.stride(d);
    }
    if (seen[static_cast<size_t>(place)]) return true;
    seen[static_cast<size_t>(place)] = true;
  }
  return false;
}

[[gnu::noinline]] bool overlaps_itself(const RawTensor& tensor) {
  const IntList sizes = tensor.sizes();
  const IntList strides = tensor.strides();
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 1) continue;
    // One step along d must clear everything that the dimensions inside it reach.
    int64_t reach = 0;
    for (size_t inner = 0; inner < sizes.size(); ++inner) {
      if (inner != d && strides[inner] <= strides[d]) reach += (sizes[inner] - 1) * strides[inner];
    }
    if (strides[d] <= reach) return strides[d] == 0 || visits_a_place_twice(tensor);
  }
  return false;
}

}  // namespace

Tensor detach_as(Tensor view, DType dtype) {
  if ((dtype == kInt64) != (view.dtype() == kInt64) && info_of(view.device()).int64_as_int32) {
    fail(ErrorCode::kUnsupported,
         "{} stores int64 as int32, so {} has no view as {}; move it to the host first",
         describe(view.device()), view.dtype(), dtype);
  }
  view.impl()->dtype = dtype;
  view.impl()->abi.dl.dtype = to_dlpack(dtype);
  return start_family(std::move(view));
}

void check_destination(const RawTensor& into, SymIntList sizes, DType dtype) {
  if (into.sym_sizes() != sizes) {
    fail("the result is {} and the tensor to write it to is {}; their sizes must match",
         describe_shape(sizes), describe_shape(into.sym_sizes()));
  }
  if (!can_cast(dtype, into.dtype())) {
    fail("the result is {} and cannot be written to a tensor of {}", dtype, into.dtype());
  }
  if (!into.is_contiguous() && overlaps_itself(into)) {
    fail("the tensor to write to has strides {}, so its elements share memory; clone it first",
         describe_list(into.strides()));
  }
}

[[gnu::flatten]] void Output::place_for_writing(const shape::Spec<RawTensor>& spec,
                                                bool overlapping) {
  if (into_ == nullptr) into_ = &(narrowed_ = make(spec));
  check_destination(*into_, spec.sizes, spec.dtype);
  if (!overlapping && !spec.via_float32 && into_->dtype() == spec.dtype) {
    into_->note_write();
    return;
  }
  shape::Spec<RawTensor> stand_in = spec;
  if (spec.via_float32) stand_in.dtype = kFloat32;
  fresh_ = make(stand_in);
}

bool may_overlap(const RawTensor& a, const RawTensor& b) {
  const bool on_host = a.is_on_host() && b.is_on_host();
  if (!on_host && !a.shares_storage(b)) return false;
  const auto start = [&](const RawTensor& t) {
    return on_host ? reinterpret_cast<uintptr_t>(t.address()) : t.abi().dl.byte_offset;
  };
  const auto end = [&](const RawTensor& t) {
    return start(t) + static_cast<uintptr_t>(span_of(t) * element_size(t.dtype()));
  };
  return std::max(start(a), start(b)) < std::min(end(a), end(b));
}

void assign(const Tensor& into, const Tensor& result) {
  if (into.is_same(result)) return;
  check_destination(into, result.sym_sizes(), result.dtype());
  copy_(into, result);
}

}  // namespace opdock::call
