#include <opdock/describe.hpp>
#include <opdock/dlpack.hpp>
#include <opdock/fail.hpp>

#include <algorithm>

namespace opdock {
namespace {

struct Export {
  DLManagedTensorVersioned managed;
  Tensor tensor;
};

/// DLPack does not say how large the memory is, so it is taken to end at the last element.
size_t bytes_reached(IntList sizes, IntList strides, DType dtype) {
  if (std::ranges::any_of(sizes, [](int64_t size) { return size <= 0; })) return 0;
  size_t span = 1;
  for (size_t d = 0; d < sizes.size(); ++d) {
    span += static_cast<size_t>(sizes[d] - 1) * static_cast<size_t>(strides[d]);
  }
  return span * static_cast<size_t>(element_size(dtype));
}

}  // namespace

DLManagedTensorVersioned* to_dlpack(const Tensor& tensor) {
  if (!tensor.defined()) fail("to_dlpack: the tensor is undefined");
  const void* first = tensor.data();
  auto* exported = new Export;
  exported->tensor = tensor;
  DLManagedTensorVersioned& managed = exported->managed;
  managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed.manager_ctx = exported;
  managed.deleter = [](DLManagedTensorVersioned* self) {
    delete static_cast<Export*>(self->manager_ctx);
  };
  managed.flags = tensor.is_read_only() ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  managed.dl_tensor = tensor.abi().dl;
  // Several consumers ignore byte_offset.
  managed.dl_tensor.data = const_cast<void*>(first);
  managed.dl_tensor.byte_offset = 0;
  return &managed;
}

Tensor from_dlpack(DLManagedTensorVersioned* managed) try {
  if (managed == nullptr) fail("the tensor is null");
  if (managed->version.major != DLPACK_MAJOR_VERSION) {
    fail(ErrorCode::kUnsupported, "the tensor is of DLPack {}, and Opdock reads DLPack {}",
         managed->version.major, DLPACK_MAJOR_VERSION);
  }
  const DLTensor& dl = managed->dl_tensor;
  if (dl.device.device_type != kDLCPU && dl.device.device_type != kDLCUDAHost) {
    fail(ErrorCode::kUnsupported, "no backend serves DLPack device type {}; move it to the host",
         static_cast<int>(dl.device.device_type));
  }
  const std::optional<DType> dtype = from_dlpack(dl.dtype);
  if (!dtype) {
    fail(ErrorCode::kUnsupported,
         "no dtype has DLPack code {}, {} bits and {} lanes; use one of {}", dl.dtype.code,
         dl.dtype.bits, dl.dtype.lanes, describe(kAllDTypes));
  }
  const Dims sizes(IntList(dl.shape, static_cast<uint32_t>(dl.ndim)));
  Dims strides(sizes.size(), 1);
  size_t dense = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    const bool given = dl.strides != nullptr && (sizes[d] > 1 || dl.strides[d] >= 0);
    strides[d] = given ? dl.strides[d] : static_cast<int64_t>(dense);
    dense *= static_cast<size_t>(std::max<int64_t>(sizes[d], 1));
  }
  const ExternalMemory memory{.data = static_cast<char*>(dl.data) + dl.byte_offset,
                              .bytes = bytes_reached(sizes, strides, *dtype),
                              .read_only = (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0,
                              .release =
                                  [](void* context, size_t /*bytes*/) {
                                    auto* owner = static_cast<DLManagedTensorVersioned*>(context);
                                    if (owner->deleter != nullptr) owner->deleter(owner);
                                  },
                              .context = managed};
  return from_memory(memory, sizes, strides, 0, *dtype);
} catch (Error& error) {
  error.blame("from_dlpack");
  throw;
}

}  // namespace opdock
