#include "runner/expectations.hpp"

#include <opdock/fail.hpp>
#include <opdock/yaml_file.hpp>

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "runner/plan.hpp"

namespace opdock::conformance {
namespace {

constexpr int64_t kFormat = 1;

Expectation::Kind read_kind(const YamlNode& node) {
  if (!node) return Expectation::Kind::kAll;
  const std::vector<std::string> names{"all", "some", "flaky", "skip"};
  const std::string text = node.text("expect");
  const auto found = std::ranges::find(names, lower_case(text));
  if (found == names.end()) {
    node.fail(fmt::format("expect is \"{}\"; {}", text, suggest(text, names)));
  }
  return static_cast<Expectation::Kind>(found - names.begin());
}

/// Before any other key, since a newer format may have keys that this one lacks.
void check_format(const YamlNode& root) {
  for (const auto& [key, value] : root.entries("the file")) {
    if (lower_case(key.text("a key")) != "format") continue;
    if (value.integer("format", 1, INT32_MAX) == kFormat) return;
    value.fail(fmt::format("the format is {}, and this Opdock reads only {}; use a newer one",
                           value.text("format"), kFormat));
  }
  root.fail(fmt::format("the format is missing; start the file with \"format: {}\"", kFormat));
}

/// The id with and without its operator's namespace and overload.
std::vector<std::string> spellings_of(const std::string& id) {
  const std::string_view group = group_of(id);
  std::vector<std::string> spellings{id};
  if (const size_t dot = group.find('.'); dot != std::string_view::npos) {
    spellings.push_back(id.substr(0, dot) + id.substr(group.size()));
  }
  if (const size_t colons = group.find("::"); colons != std::string_view::npos) {
    for (size_t i = spellings.size(); i-- > 0;)
      spellings.push_back(spellings[i].substr(colons + 2));
  }
  return spellings;
}

}  // namespace

std::vector<Expectation> read_expectations(const std::string& file) {
  const YamlNode root = YamlNode::load(file);
  check_format(root);
  std::vector<Expectation> all;
  const auto top = root.fields("the file", {"format", "failures"});
  for (const YamlNode& item : top.at("failures").items()) {
    const auto fields = item.fields("an expected failure", {"cases", "reason", "expect"});
    const std::vector<YamlNode> patterns = fields.at("cases").items();
    if (patterns.empty()) item.fail("cases is missing; give a pattern such as tanh/float16");
    std::string reason = fields.at("reason").text("reason");
    reason.erase(reason.find_last_not_of(" \t\r\n") + 1);
    if (reason.empty()) fields.at("reason").fail("reason is missing");
    for (const YamlNode& pattern : patterns) {
      std::string glob = pattern.text("a pattern");
      if (glob.ends_with('/')) glob.pop_back();
      all.push_back({std::move(glob), read_kind(fields.at("expect")), reason, pattern.origin()});
    }
  }
  return all;
}

std::optional<size_t> find_expectation(const std::vector<Expectation>& all, const std::string& id) {
  if (all.empty()) return std::nullopt;
  const std::vector<std::string> spellings = spellings_of(id);
  for (size_t i = 0; i < all.size(); ++i) {
    for (const std::string& spelling : spellings) {
      if (fnmatch(all[i].pattern.c_str(), spelling.c_str(), FNM_CASEFOLD | FNM_LEADING_DIR) == 0) {
        return i;
      }
    }
  }
  return std::nullopt;
}

bool has_all_cases_of(const Expectation& entry, const Options& options) {
  if (options.shard.count > 1 || !options.case_id.empty()) return false;
  if (options.ops.empty()) return true;
  const auto names_overload = [](const std::string& op) { return op.find('.') != op.npos; };
  const std::string group(group_of(entry.pattern));
  return group.find_first_of("*?[") == std::string::npos &&
         (names_overload(group) || std::ranges::none_of(options.ops, names_overload));
}

}  // namespace opdock::conformance
