#pragma once

#include <opdock/numbers.hpp>
#include <opdock/shape/layout.hpp>

#include <cmath>

namespace opdock::shape {

inline void require_served(const std::optional<Device>& device) {
  if (!device || device->type == kDLCPU || !device->is_host()) return;
  fail(ErrorCode::kUnsupported, "no backend serves DLPack device type {}; use the host",
       device->type);
}

template <class T>
Spec<T> empty(ListOf<T> size, std::optional<DType> dtype, std::optional<Layout> /*layout*/,
              const std::optional<Device>& device, std::optional<bool> /*pin_memory*/,
              std::optional<MemoryFormat> memory_format) {
  require_served(device);
  Spec<T> spec(size, dtype.value_or(kFloat32));
  if (memory_format) set_format(spec, *memory_format);
  return spec;
}

template <class T>
Spec<T> empty_strided(ListOf<T> size, ListOf<T> stride, std::optional<DType> dtype,
                      std::optional<Layout> /*layout*/, const std::optional<Device>& device,
                      std::optional<bool> /*pin_memory*/) {
  require_served(device);
  require_stride_each(size, stride);
  Spec<T> spec(size, dtype.value_or(kFloat32));
  spec.strides.append(stride);
  return spec;
}

template <class T>
Spec<T> empty_like(const T& self, std::optional<DType> dtype, std::optional<Layout> /*layout*/,
                   const std::optional<Device>& device, std::optional<bool> /*pin_memory*/,
                   std::optional<MemoryFormat> memory_format) {
  require_served(device);
  Spec<T> spec(self.sizes(), dtype.value_or(self.dtype()));
  if (memory_format && *memory_format != MemoryFormat::kPreserve) {
    set_format(spec, *memory_format);
  } else {
    follow_layout<T>(spec, &self);
  }
  return spec;
}

[[noreturn, gnu::cold]] inline void fail_steps(const Scalar& start, const Scalar& end,
                                               const Scalar& step) {
  fail("steps of {} do not lead from {} to {}", describe(step), describe(start), describe(end));
}

/// How many of start, start + step, ... come before `end`.
inline int64_t count_steps(const Scalar& start, const Scalar& end, const Scalar& step) {
  double steps = (end.to_double() - start.to_double()) / step.to_double();
  double count = std::ceil(steps);
  const bool exact = !start.is_floating() && !end.is_floating() && !step.is_floating();
  if (exact && step.to_int() != 0) {
    const auto span = static_cast<__int128_t>(end.to_int()) - start.to_int();
    const __int128_t whole = (span / step.to_int()) + (span % step.to_int() != 0 ? 1 : 0);
    steps = static_cast<double>(span) / step.to_double();
    count = static_cast<double>(whole);
  }
  if (!(steps >= 0 && count < 0x1p53)) fail_steps(start, end, step);
  return static_cast<int64_t>(count);
}

/// The same, which stays symbolic if all three are whole numbers.
inline SymInt count_symbolic_steps(const Scalar& start, const Scalar& end, const Scalar& step) {
  if (start.is_floating() || end.is_floating() || step.is_floating() ||
      !(start.is_symbolic() || end.is_symbolic() || step.is_symbolic())) {
    return count_steps(start, end, step);
  }
  const SymInt span = end.sym_int() - start.sym_int();
  const SymInt by = step.sym_int();
  const bool rising = by > 0;
  if (rising ? span < 0 : by == 0 || span > 0) fail_steps(start, end, step);
  return (span + by - (rising ? 1 : -1)) / by;
}

template <class T>
Spec<T> arange(Scalar& start, const Scalar& end, Scalar& step, std::optional<DType> dtype,
               std::optional<Layout> /*layout*/, const std::optional<Device>& device,
               std::optional<bool> /*pin_memory*/) {
  require_served(device);
  const bool fractional = start.is_floating() || end.is_floating() || step.is_floating();
  Spec<T> spec(dtype.value_or(fractional ? kFloat32 : kInt64));
  if constexpr (std::is_integral_v<IntOf<T>>) {
    spec.sizes.push_back(count_steps(start, end, step));
  } else {
    spec.sizes.push_back(count_symbolic_steps(start, end, step));
  }
  for (Scalar* number : {&start, &step}) {
    if (number->is_symbolic()) continue;
    *number = is_floating(spec.dtype) ? Scalar(number->to_double())
                                      : Scalar(representable(*number, kInt64).to_int());
  }
  return spec;
}

template <class T>
Spec<T> random_bits(const DimsOf<T>& size, int64_t /*key*/, int64_t /*counter*/) {
  return {size, kInt32};
}

}  // namespace opdock::shape
