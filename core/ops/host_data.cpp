#include <opdock/describe.hpp>
#include <opdock/device.hpp>
#include <opdock/fail.hpp>
#include <opdock/host_data.hpp>
#include <opdock/ops.hpp>
#include <opdock/thread_state.hpp>

#include <cstring>

namespace opdock {

Tensor from_elements(const void* elements, size_t count, IntList sizes, DType dtype) {
  Tensor result = allocate_tensor(sizes, dtype);
  if (std::cmp_not_equal(result.numel(), count)) {
    fail("{} elements do not fill sizes {}", count, describe_list(sizes));
  }
  if (count > 0) std::memcpy(result.address(), elements, count * element_size(dtype));
  if (const Device device = default_device(); !device.is_host()) result = transfer(result, device);
  return active_keys(ops::aten::lift_fresh.keys()).empty() ? result : lift_fresh(result);
}

}  // namespace opdock
