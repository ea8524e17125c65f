#include <opdock/decompositions.hpp>
#include <opdock/device.hpp>
#include <opdock/shape/factories.hpp>
#include <opdock/shape/symbolic.hpp>
#include <opdock/thread_state.hpp>

namespace opdock {
namespace {

MemoryFormat nearest_format(const Tensor& tensor) {
  if (!shape::is_channels_last_like<shape::Symbolic>(tensor)) return MemoryFormat::kContiguous;
  return tensor.dim() == 4 ? MemoryFormat::kChannelsLast : MemoryFormat::kChannelsLast3d;
}

/// For a tensor that has the format. With other sizes or strides it might be copied, so a trace
/// must see an alias, and know from it that a later write depends on the layout.
Tensor itself(const Tensor& self, MemoryFormat format) {
  const bool traced = active_keys({}).has(Key::kTracer);
  return traced && format != MemoryFormat::kPreserve ? alias(self) : self;
}

}  // namespace

Tensor decompose::_to_copy(const Tensor& self, std::optional<DType> dtype,
                           std::optional<Layout> layout, const std::optional<Device>& device,
                           std::optional<bool> pin_memory, bool non_blocking,
                           std::optional<MemoryFormat> memory_format) {
  Tensor result = empty_like(self, dtype, layout, device, pin_memory, memory_format);
  copy_(result, self, non_blocking);
  return result;
}

Tensor decompose::to_dtype_layout(const Tensor& self, std::optional<DType> dtype,
                                  std::optional<Layout> layout, const std::optional<Device>& device,
                                  std::optional<bool> pin_memory, bool non_blocking, bool copy,
                                  std::optional<MemoryFormat> memory_format) {
  shape::require_served(device);
  const MemoryFormat format = memory_format.value_or(MemoryFormat::kPreserve);
  const bool same_format = format == MemoryFormat::kPreserve || format == nearest_format(self);
  const bool same_device = !device || *device == self.device();
  if (!copy && dtype.value_or(self.dtype()) == self.dtype() && same_format && same_device) {
    return itself(self, format);
  }
  return opdock::_to_copy(self, dtype, layout, device, pin_memory, non_blocking, memory_format);
}

Tensor decompose::contiguous(const Tensor& self, MemoryFormat memory_format) {
  return shape::has_format<shape::Symbolic>(self, memory_format) ? itself(self, memory_format)
                                                                 : clone(self, memory_format);
}

void decompose::_assert_tensor_metadata(const Tensor& a, OptionalSymIntList size,
                                        OptionalSymIntList stride, std::optional<DType> dtype,
                                        const std::optional<Device>& device,
                                        std::optional<Layout> /*layout*/) {
  if (device && *device != a.device()) {
    fail("the tensor is on {}, and must be on {}", describe(a.device()), describe(*device));
  }
  if (dtype && *dtype != a.dtype()) fail("the tensor is {}, and must be {}", a.dtype(), *dtype);
  if (size && *size != a.sym_sizes()) {
    fail("the tensor is {}, and must be {}", describe_shape(a.sym_sizes()), describe_shape(*size));
  }
  if (stride && *stride != a.sym_strides()) {
    fail("the tensor has strides {}, and must have {}", describe_list(a.sym_strides()),
         describe_list(*stride));
  }
}

}  // namespace opdock
