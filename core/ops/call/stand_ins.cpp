#include "stand_ins.hpp"

#include <opdock/device_calls.hpp>
#include <opdock/ops.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "device_copy.hpp"

namespace opdock::call {
namespace {

using Remedy = Demands::Remedy;

/// Calls `visit(tensor, is_output)`.
template <class Visit>
void for_each_tensor(std::span<const OpdockValue> args, size_t outputs, const Visit& visit) {
  for (size_t i = 0; i < args.size(); ++i) {
    const OpdockValue& arg = args[i];
    if (arg.kind == OPDOCK_TENSOR) visit(*arg.as.tensor, i + outputs >= args.size());
    if (arg.kind != OPDOCK_TENSORS) continue;
    for (const OpdockTensor* item : std::span(arg.as.tensors.data, arg.as.tensors.size)) {
      if (item != nullptr) visit(*item, false);
    }
  }
}

DType dtype_of(const OpdockTensor& tensor) { return from_dlpack(tensor.dl.dtype).value_or(kBool); }

int64_t span_of(const OpdockTensor& tensor) {
  int64_t span = 1;
  for (int32_t d = 0; d < tensor.dl.ndim; ++d) {
    span += (tensor.dl.shape[d] - 1) * tensor.dl.strides[d];
  }
  return tensor.numel > 0 ? span : 0;
}

/// For tensors of one shape: the innermost dimension of each run that all of them step through as
/// if it were one, and the run's size.
struct Runs {
  explicit Runs(std::span<const OpdockValue> args) {
    const DLTensor& shape = args.back().as.tensor->dl;
    for (int32_t d = 0; d < shape.ndim; ++d) {
      if (shape.shape[d] == 1) continue;
      bool joins = !ends.empty();
      for_each_tensor(args, 0, [&](const OpdockTensor& tensor, bool /*is_output*/) {
        const int64_t* strides = tensor.dl.strides;
        joins = joins && strides[ends.back()] == strides[d] * shape.shape[d];
      });
      if (joins) {
        ends[ends.size() - 1] = d;
        sizes[sizes.size() - 1] *= shape.shape[d];
      } else {
        ends.push_back(d);
        sizes.push_back(shape.shape[d]);
      }
    }
  }

  Dims ends;
  Dims sizes;
};

void copy_elements(const RawTensor& to, const RawTensor& from) {
  if (to.device() == from.device()) {
    launch_copy(to, from);
  } else {
    device::transfer_into(to, from);
  }
}

}  // namespace

int64_t stored_size(DType dtype, const DeviceInfo& info) {
  return element_size(dtype == kInt64 && info.int64_as_int32 ? kInt32 : dtype);
}

Demands::Demands(const Operator& op, const Kernel& kernel, Device device,
                 std::span<const OpdockValue> args)
    : op_(op),
      kernel_(kernel),
      args_(args),
      target_(serving_device(*kernel.backend, device)),
      info_(info_of(target_)) {
  if (info_.max_rank == 0) return;
  for_each_tensor(args, 0, [&](const OpdockTensor& tensor, bool /*is_output*/) {
    rank_ = std::max(rank_, static_cast<size_t>(tensor.dl.ndim));
  });
  merges_ = rank_ > info_.max_rank && (op.schema().pointwise || &op == &ops::aten::copy);
  if (!merges_) return;
  // A stand-in has other strides than its tensor, and they might not merge.
  bool replaces = false;
  for_each_tensor(args, outputs(), [&](const OpdockTensor& tensor, bool is_output) {
    replaces = replaces || remedy(tensor, is_output) == Remedy::kDense;
  });
  flattens_ = replaces || Runs(args).ends.size() > info_.max_rank;
}

Remedy Demands::remedy(const OpdockTensor& tensor, bool is_output) const {
  const bool contiguous = (tensor.flags & OPDOCK_TENSOR_CONTIGUOUS) != 0;
  if (!contiguous &&
      (kernel_.contiguous_only || info_.contiguous_only || (flattens_ && span_of(tensor) > 1))) {
    return Remedy::kDense;
  }
  const Device device = device::device_of(tensor);
  if (device != target_) {
    const int64_t span = span_of(tensor);
    if (device.is_host() && kernel_.host_numbers && !is_output && span == 1) return Remedy::kNone;
    return span > tensor.numel ? Remedy::kDense : Remedy::kMove;
  }
  if (info_.alignment == 0) return Remedy::kNone;
  const DType dtype = dtype_of(tensor);
  const uint64_t offset = tensor.dl.byte_offset / element_size(dtype) * stored_size(dtype, info_);
  return offset % info_.alignment == 0 ? Remedy::kNone : Remedy::kDense;
}

bool Demands::needs_local_copies() const {
  bool needs = false;
  for_each_tensor(args_, outputs(), [&](const OpdockTensor& tensor, bool is_output) {
    needs = needs ||
            (remedy(tensor, is_output) == Remedy::kDense && device::device_of(tensor) == target_);
  });
  return needs;
}

std::string Demands::objection() const {
  // Copies make other calls contiguous, and the host gathers nothing for them.
  if (target_.is_host()) return &op_ == &ops::aten::copy && needs_local_copies() ? kRefused : "";
  if (rank_ > info_.max_rank && !merges_) {
    return fmt::format("takes at most {} dimensions, and the call has {}", info_.max_rank, rank_);
  }
  if (info_.max_buffer_bytes == 0) return {};
  int64_t largest = 0;
  for_each_tensor(args_, outputs(), [&](const OpdockTensor& tensor, bool is_output) {
    const Remedy needed = remedy(tensor, is_output);
    if (needed == Remedy::kNone) return;
    const int64_t count = needed == Remedy::kDense ? tensor.numel : span_of(tensor);
    largest = std::max(largest, count * stored_size(dtype_of(tensor), info_));
  });
  if (std::cmp_less_equal(largest, info_.max_buffer_bytes)) return {};
  return fmt::format("has buffers of at most {} bytes, and the call needs one of {}",
                     info_.max_buffer_bytes, largest);
}

StandIns::StandIns(const Demands& demands, std::span<OpdockValue> args) {
  for (size_t i = 0; i < args.size(); ++i) {
    OpdockValue& arg = args[i];
    if (arg.kind == OPDOCK_TENSOR) {
      replace(demands, arg.as.tensor, i + demands.outputs() >= args.size());
    }
    if (arg.kind != OPDOCK_TENSORS) continue;
    const OpdockTensors given = arg.as.tensors;
    auto& list = lists_.emplace_back(given.data, given.data + given.size);
    for (const OpdockTensor*& tensor : list) {
      if (tensor != nullptr) replace(demands, tensor, false);
    }
    arg.as.tensors.data = list.data();
  }
  if (demands.merges()) merge_dimensions(args);
}

void StandIns::replace(const Demands& demands, const OpdockTensor*& tensor, bool is_output) {
  const Remedy remedy = demands.remedy(*tensor, is_output);
  if (remedy == Remedy::kNone) return;
  Tensor original = tensor_of(*tensor);
  Tensor stand_in;
  if (remedy == Remedy::kMove && !is_output) {
    stand_in = transfer(original, demands.target());
  } else {
    const IntList strides = remedy == Remedy::kMove ? original.strides() : IntList();
    stand_in = allocate_tensor(original.sizes(), strides, original.dtype(), demands.target());
    if (!is_output) copy_elements(stand_in, original);
  }
  tensor = &stand_in.abi();
  if (is_output) {
    outputs_.emplace_back(std::move(original), std::move(stand_in));
  } else {
    held_.push_back(std::move(stand_in));
  }
}

void StandIns::merge_dimensions(std::span<OpdockValue> args) {
  const Runs runs(args);
  for (OpdockValue& arg : args) {
    if (arg.kind != OPDOCK_TENSOR) continue;
    const Tensor whole = tensor_of(*arg.as.tensor);
    Dims strides;
    for (const int64_t d : runs.ends) strides.push_back(whole.stride(d));
    arg.as.tensor =
        &held_.emplace_back(make_view(whole, runs.sizes, strides, whole.storage_offset())).abi();
  }
}

void StandIns::write_back() const {
  for (const auto& [original, stand_in] : outputs_) copy_elements(original, stand_in);
}

}  // namespace opdock::call
