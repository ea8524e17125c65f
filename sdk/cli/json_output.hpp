#pragma once

#include <nlohmann/json.hpp>

#include <cstdio>

namespace opdock::cli {

using JsonOutput = nlohmann::ordered_json;

/// To stdout, in ASCII. Numbers that are not finite become null.
inline void print_json(const JsonOutput& value) {
  std::puts(value.dump(2, ' ', true, JsonOutput::error_handler_t::replace).c_str());
}

}  // namespace opdock::cli
