// Running chosen cases in the test's process, with no report.
#pragma once

#include "run/trial.hpp"

namespace opdock::conformance {

using Settings = std::map<std::string, std::string>;

inline Target target_of(const std::string& plugin, const Settings& settings = {}) {
  return {{.backends = {{.plugin = plugin, .options = settings}}}, {.plugin = plugin}};
}

/// The plugin in faulty/, around the reference or `sim`.
inline Target wrapped(const char* library, Settings settings) {
  settings["wraps"] = library;
  return target_of(FAULTY_PLUGIN, settings);
}

inline const Subject& subject_named(std::string_view name) {
  return *std::ranges::find(subjects(), name, &Subject::name);
}

/// The outcome of the case with this id.
inline Outcome run_one(const Target& target, std::string_view id) {
  Outcome outcome{Verdict::kNoCase};
  for_each_case(subject_named(id.substr(0, id.find('/'))), [&](const Case& of) {
    if (of.id == id) outcome = run_case(target, of, {});
  });
  return outcome;
}

}  // namespace opdock::conformance
