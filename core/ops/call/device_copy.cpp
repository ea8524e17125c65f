#include "device_copy.hpp"

#include <opdock/call/launch.hpp>
#include <opdock/device_calls.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

#include "stand_ins.hpp"

namespace opdock::call {
namespace {

/// How many elements lie from one offset that the device takes to the next.
int64_t aligned_step(const RawTensor& tensor) {
  const DeviceInfo& info = info_of(tensor.device());
  return std::max<int64_t>(info.alignment / stored_size(tensor.dtype(), info), 1);
}

bool is_plain(const RawTensor& tensor) {
  return tensor.is_contiguous() && tensor.storage_offset() % aligned_step(tensor) == 0;
}

/// Where a tensor's elements lie, in row-major order.
class Places {
 public:
  Places(const RawTensor& tensor, int64_t first)
      : tensor_(tensor), index_(tensor.sizes().size(), 0), next_(first) {}

  /// The next `count` of them, on the host.
  Tensor take(int64_t count) {
    Tensor table = allocate_tensor(count, kInt64);
    const IntList sizes = tensor_.sizes();
    const IntList strides = tensor_.strides();
    for (int64_t& place : std::span(static_cast<int64_t*>(table.address()), count)) {
      place = next_;
      for (size_t d = index_.size(); d-- > 0;) {
        next_ += strides[d];
        if (++index_[d] < sizes[d]) break;
        next_ -= strides[d] * sizes[d];
        index_[d] = 0;
      }
    }
    return table;
  }

 private:
  const RawTensor& tensor_;
  Dims index_;
  int64_t next_;
};

/// Calls `move(memory, table, part)` with three vectors: the memory under `strided`, some of its
/// elements' places there, and the same elements of `dense`.
template <class Move>
void for_each_tile(const RawTensor& strided, const RawTensor& dense, const Move& move) {
  const int64_t step = aligned_step(strided);
  const int64_t lead = strided.storage_offset() % step;
  const Tensor memory =
      make_view(strided, lead + device::span_of(strided), strided.storage_offset() - lead);
  const UseDevice there(strided.device());
  const int64_t tile = std::max<int64_t>(scratch_budget() / element_size(kInt64) / step, 1) * step;
  Places places(strided, lead);
  for (int64_t done = 0; done < dense.numel(); done += tile) {
    const int64_t count = std::min(tile, dense.numel() - done);
    const Tensor table = transfer(places.take(count), strided.device());
    const Tensor part = make_view(dense, count, dense.storage_offset() + done);
    move(&memory.abi(), &table.abi(), &part.abi());
  }
}

void gather_into(const RawTensor& dense, const RawTensor& strided) {
  for_each_tile(strided, dense, [&](auto memory, auto table, auto part) {
    launch(ops::aten::gather, dense.dtype(), true, memory, int64_t{0}, table, part);
  });
}

void scatter_from(const RawTensor& dense, const RawTensor& strided) {
  for_each_tile(strided, dense, [&](auto memory, auto table, auto part) {
    launch(ops::aten::scatter_src, dense.dtype(), true, memory, int64_t{0}, table, part, memory);
  });
}

Tensor dense_like(const RawTensor& tensor, DType dtype, Device device) {
  return allocate_tensor(tensor.sizes(), {}, dtype, device);
}

/// Converts each element once, though the tensor may repeat it.
Tensor converted_on_host(const RawTensor& from, DType dtype) {
  Dims sizes(from.sizes());
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (from.strides()[d] == 0) sizes[d] = 1;
  }
  const Tensor each_once = allocate_tensor(sizes, dtype);
  launch_copy(each_once, make_view(from, sizes, from.strides(), from.storage_offset()));
  Dims strides(each_once.strides());
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 1) strides[d] = 0;
  }
  return make_view(each_once, from.sizes(), strides, 0);
}

/// The kernel of the tensor's own backend, if it is sure to take the dtype.
const Kernel* own_kernel(const Operator& op, const RawTensor& tensor) {
  const Kernel* kernel = backend_of(tensor.device())->kernel(op);
  const bool sure =
      kernel != nullptr && kernel->dtypes.contains(tensor.dtype()) && kernel->accepts == nullptr;
  return sure ? kernel : nullptr;
}

bool has_strided_copy(const RawTensor& tensor) {
  const Kernel* kernel = own_kernel(ops::aten::copy, tensor);
  return kernel != nullptr && !kernel->contiguous_only && !info_of(tensor.device()).contiguous_only;
}

/// A transfer moves the gaps too, so the device closes them first if they are most of the bytes.
Tensor compacted(Tensor tensor) {
  constexpr int64_t kLeastGaps = 4096;
  if (tensor.is_on_host() || device::span_of(tensor) < (4 * tensor.numel()) + kLeastGaps ||
      own_kernel(ops::aten::copy, tensor) == nullptr ||
      !(has_strided_copy(tensor) || own_kernel(ops::aten::gather, tensor) != nullptr)) {
    return tensor;
  }
  Tensor dense = dense_like(tensor, tensor.dtype(), tensor.device());
  launch_copy(dense, tensor);
  return dense;
}

}  // namespace

void launch_copy(const RawTensor& to, const RawTensor& from) {
  launch(ops::aten::copy, DTypeSet(to.dtype()) | from.dtype(), to.numel() > 0, &from.abi(),
         &to.abi());
}

bool copy_across(const OpdockTensor& to_argument, const OpdockTensor& from_argument) {
  if (device::device_of(to_argument) == device::device_of(from_argument)) return false;
  const Tensor to = tensor_of(to_argument);
  const Tensor from = compacted(tensor_of(from_argument));
  // The host converts if it is at either end, since it has every dtype.
  if (from.dtype() != to.dtype()) {
    launch_copy(
        to, from.is_on_host() ? converted_on_host(from, to.dtype()) : transfer(from, to.device()));
    return true;
  }
  // A kernel spares the round trip that keeps gaps, and the upload of a repeated element's copies.
  const bool has_gaps = device::span_of(to) != to.numel();
  const bool repeats = device::span_of(from) < from.numel();
  if (!to.is_on_host() && (has_gaps || repeats) && has_strided_copy(to)) {
    if (from.is_on_host()) return false;
    launch_copy(to, transfer(from, to.device()));
    return true;
  }
  if (!to.is_on_host() && has_gaps && own_kernel(ops::aten::scatter_src, to) != nullptr) {
    const Tensor dense = dense_like(to, to.dtype(), to.device());
    device::transfer_into(dense, from);
    scatter_from(dense, to);
  } else {
    device::transfer_into(to, from);
  }
  return true;
}

void copy_by_index(const Tensor& to, const Tensor& from) {
  const bool converts = to.dtype() != from.dtype();
  const auto vector = [](const RawTensor& dense) {
    return make_view(dense, dense.numel(), dense.storage_offset());
  };
  Tensor dense = from;
  if (from.device() != to.device()) {
    dense = dense_like(from, from.dtype(), to.device());
    device::transfer_into(dense, from);
  } else if (!is_plain(from)) {
    dense = is_plain(to) && !converts ? to : dense_like(from, from.dtype(), to.device());
    gather_into(dense, from);
  }
  if (is_plain(to)) {
    if (!dense.is_same(to)) launch_copy(vector(to), vector(dense));
    return;
  }
  if (converts) {
    const Tensor source = std::exchange(dense, dense_like(to, to.dtype(), to.device()));
    launch_copy(vector(dense), vector(source));
  }
  scatter_from(dense, to);
}

}  // namespace opdock::call
