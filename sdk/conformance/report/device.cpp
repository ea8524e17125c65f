#include <opdock/conformance.hpp>
#include <opdock/device.hpp>

#include <fmt/format.h>

namespace opdock::conformance {
namespace {

std::string describe_bytes(uint64_t bytes) {
  constexpr uint64_t kMebibyte = uint64_t{1} << 20U;
  return bytes % kMebibyte == 0 ? fmt::format("{} MiB", bytes / kMebibyte)
                                : fmt::format("{} bytes", bytes);
}

}  // namespace

DeviceReport describe_device(Device device) {
  const DeviceInfo& info = info_of(device);
  DeviceReport report{describe(device), info.name};
  const auto add = [&](bool applies, std::string limit) {
    if (applies) report.limits.push_back(std::move(limit));
  };
  add(info.memory_bytes != 0, describe_bytes(info.memory_bytes) + " of memory");
  add(info.max_buffer_bytes != 0, "buffers of at most " + describe_bytes(info.max_buffer_bytes));
  add(info.max_rank != 0, fmt::format("rank at most {}", info.max_rank));
  add(info.alignment > 1, fmt::format("alignment of {} bytes", info.alignment));
  add(info.contiguous_only, "contiguous tensors only");
  add(info.int64_as_int32, "int64 stored as int32");
  add(info.flush_to_zero, "subnormal numbers flushed to zero");
  add(info.relaxed_division, "relaxed division");
  return report;
}

}  // namespace opdock::conformance
