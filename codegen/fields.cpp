#include "fields.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include "types.hpp"

namespace opdock::codegen {

size_t choice(const YamlNode& node, const char* what, const std::vector<std::string>& choices) {
  const std::string text = node.text(what);
  for (size_t i = 0; i < choices.size(); ++i) {
    if (lower_case(choices[i]) == lower_case(text)) return i;
  }
  node.fail(fmt::format("unknown {} \"{}\"; {}", what, text, suggest(text, choices)));
}

Snippet snippet(const Fields& fields, const char* key) {
  const YamlNode& node = fields.at(key);
  return node ? Snippet{one_line(node.text(key)), node.line()} : Snippet{};
}

DTypeSet read_dtypes(const YamlNode& list) {
  std::vector<std::string> names{"integral", "floating"};
  std::vector<DTypeSet> sets{kIntegralDTypes, kFloatingDTypes};
  for (const DType dtype : kDTypes) {
    names.emplace_back(name(dtype));
    sets.emplace_back(dtype);
  }
  DTypeSet dtypes;
  for (const YamlNode& item : list.items()) dtypes = dtypes | sets[choice(item, "dtype", names)];
  return dtypes;
}

}  // namespace opdock::codegen
