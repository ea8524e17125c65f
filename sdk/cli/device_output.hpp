// A device and its limits, in the words of conformance reports.
#pragma once

#include <opdock/conformance.hpp>
#include <opdock/placement.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "json_output.hpp"

namespace opdock::cli {

inline std::string device_text(Device device) {
  const conformance::DeviceReport report = conformance::describe_device(device);
  return fmt::format("{}{}{}{}{}", report.name, report.model.empty() ? "" : ", ", report.model,
                     report.limits.empty() ? "" : "; ", fmt::join(report.limits, ", "));
}

inline JsonOutput device_json(Device device) {
  const conformance::DeviceReport report = conformance::describe_device(device);
  return {{"name", report.name}, {"model", report.model}, {"limits", report.limits}};
}

}  // namespace opdock::cli
