// Schema files, and the checks that span their entries.
#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "derivative.hpp"
#include "expression.hpp"
#include "schema.hpp"
#include "uses.hpp"

namespace opdock::codegen {
namespace {

Family read_family(const std::string& file) {
  const YamlNode root = YamlNode::load(file);
  if (!root.is_list()) root.fail("a schema file is a list of operators, each starting \"- op:\"");
  Family family{std::filesystem::path(file).stem().string(), file, {}};
  for (const YamlNode& node : root.items()) family.entries.push_back(read_entry(node));
  return family;
}

}  // namespace

Library read_library(std::string prefix, const std::vector<std::string>& files) {
  Library library{std::move(prefix), {}};
  std::map<std::string, std::string> places;
  std::vector<std::string> functions{"wrap", "representable", "first"};
  std::vector<std::string> spaces{"derive"};
  for (const std::string& file : files) {
    Family family = read_family(file);
    if (std::ranges::count(library.families, family.name, &Family::name) > 0) {
      fail("{}: another schema file has this name; rename one", file);
    }
    for (const Entry& entry : family.entries) {
      for (const auto& [form, signature] : entry.overloads) {
        const auto [old, fresh] =
            places.emplace(signature.space + "::" + signature.identifier(), entry.place.origin());
        if (!fresh) {
          entry.place.fail(
              fmt::format("{} is already defined at {}", signature.name(), old->second));
        }
        functions.push_back(signature.function);
      }
      const std::string& space = entry.signature.space;
      if (space != "aten" && std::ranges::count(spaces, space) == 0) spaces.push_back(space);
    }
    library.families.push_back(std::move(family));
  }
  for (const Family& family : library.families) {
    for (const Entry& entry : family.entries) {
      check_decomposition(entry, functions);
      check_derivative(entry, functions, spaces);
    }
  }
  resolve_uses(library);
  return library;
}

}  // namespace opdock::codegen
