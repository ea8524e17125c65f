// An entry's `tolerance`.
#include <fmt/format.h>

#include <charconv>

#include "expression.hpp"
#include "fields.hpp"

namespace opdock::codegen {
namespace {

double read_count(const YamlNode& node, const char* what) {
  const std::string text = node.text(what);
  const char* end = text.data() + text.size();
  double count = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc{} || stop != end || !(count >= 0 && count <= 1e6)) {
    node.fail(fmt::format("{} is \"{}\"; write a number from 0 to 1000000", what, text));
  }
  return count;
}

Snippet read_formula(const Entry& entry, const Fields& fields, const char* key) {
  std::vector<std::string> names{"abs", "minimum", "maximum"};
  for (const auto& [name, cpp] : formula_names(entry)) names.push_back(name);
  Snippet formula = snippet(fields, key);
  if (const std::string fault = fault_in(formula.text, names); !fault.empty()) {
    fields.at(key).fail(fmt::format("in `{}`, {}", key, fault));
  }
  return formula;
}

}  // namespace

std::optional<Tolerance> read_tolerance(const Entry& entry, const YamlNode& node) {
  if (!node) return std::nullopt;
  const Fields fields = node.fields("the tolerance", {"ulp", "tiny", "scale", "rule", "terms"});
  Tolerance tolerance{.ulp = read_count(fields.at("ulp"), "ulp"),
                      .tiny = fields.at("tiny") ? read_count(fields.at("tiny"), "tiny") : 0,
                      .scale = read_formula(entry, fields, "scale"),
                      .rule = snippet(fields, "rule"),
                      .terms = read_formula(entry, fields, "terms")};
  if (tolerance.rule) identifier(fields.at("rule"), "the rule");
  if (tolerance.rule && tolerance.scale) node.fail("give `scale` or `rule`, not both");
  if (tolerance.ulp == 0 && node.entries("the tolerance").size() > 1) {
    node.fail("`ulp: 0` asks for equal numbers, and takes no other key");
  }
  return tolerance;
}

}  // namespace opdock::codegen
