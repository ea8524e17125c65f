#include "runner/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace opdock::conformance {

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./:=,").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string command_for(const Options& options) {
  std::string command = "opdock conform " + shell_word(options.plugin);
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) command += fmt::format(" {} {}", flag, shell_word(value));
  };
  add("--config", options.config_file);
  if (options.device != 0) add("--device", fmt::to_string(options.device));
  if (options.timeout != kDefaultTimeout) add("--timeout", fmt::to_string(options.timeout));
  add("--seed", fmt::to_string(options.seed));
  for (const std::string& pattern : options.ops) add("--op", pattern);
  for (const std::string& id : options.after) add("--after", id);
  add("--case", options.case_id);
  add("--sizes", options.sizes);
  if (options.shard.count > 1) {
    add("--shard", fmt::format("{}/{}", options.shard.number, options.shard.count));
  }
  return options.thorough ? command + " --thorough" : command;
}

Options only_case(Options options, const std::string& id) {
  options.case_id = id;
  options.ops.clear();
  options.shard = {};
  options.thorough = false;
  return options;
}

}  // namespace opdock::conformance
