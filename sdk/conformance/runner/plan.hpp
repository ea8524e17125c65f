// Choosing the cases of a run.
#pragma once

#include <opdock/conformance.hpp>

namespace opdock::conformance {

class Target;

struct PlannedCase {
  std::string id;
  DType dtype = {};
  bool gradient = false;
};

/// The chosen cases of an operator or a suite. They run in this order.
struct Group {
  std::string name;
  bool is_suite = false;
  bool has_kernel = true;
  std::vector<PlannedCase> cases = {};
};

/// All that the runner learns from loading the plugin, which it leaves to a worker.
struct Plan {
  std::string plugin;
  bool plugin_is_oracle = false;
  std::string config_file = {};
  DeviceReport device = {};
  std::vector<Group> groups = {};  ///< operators by name, then suites
  std::map<std::string, std::string> untestable = {};
};

Plan make_plan(const Target& target, const Options& options);

/// The operator or the suite of a case.
inline std::string_view group_of(std::string_view id) { return id.substr(0, id.find('/')); }

[[noreturn]] void fail_for_unknown_case(std::string_view id, std::string_view where = "");

}  // namespace opdock::conformance
