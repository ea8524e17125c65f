#include "selection.hpp"

#include <opdock/fail.hpp>

#include <fmt/ranges.h>

#include <fstream>
#include <ranges>
#include <sstream>

#include "types.hpp"

namespace opdock::codegen {
namespace {

/// By the name of each overload.
using Index = std::map<std::string, Entry*>;

/// The core calls these from many places, so every build has them. The same rule is in
/// core/model/dependencies.cpp.
bool only_moves_data(const Entry& entry, const Index& index) {
  if (entry.kind == OpKind::kView || entry.signature.name() == "aten::copy") return true;
  return !entry.has_kernel() && std::ranges::all_of(entry.uses, [&](const Signature& used) {
    return only_moves_data(*index.at(used.name()), index);
  });
}

void keep(Entry& entry, const Index& index) {
  if (std::exchange(entry.built, true)) return;
  for (const Signature& used : entry.uses) keep(*index.at(used.name()), index);
}

/// A plugin's own operator is no business of this library's.
bool is_foreign(const std::string& name, const Index& index) {
  const size_t colons = name.find("::");
  return colons != std::string::npos && std::ranges::none_of(index, [&](const auto& known) {
           return known.second->signature.space == name.substr(0, colons);
         });
}

void keep_listed(const std::string& file, const Index& index) {
  std::ifstream lines(file);
  if (!lines || std::filesystem::is_directory(file)) {
    fail("cannot read {}; give a list of operators, as `opdock deps` prints it", file);
  }
  int number = 0;
  bool any = false;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::istringstream words(line.substr(0, line.find('#')));
    for (std::string name; words >> name; any = true) {
      if (const auto found = index.find(name); found != index.end()) {
        keep(*found->second, index);
      } else if (!is_foreign(name, index)) {
        const auto names = std::views::keys(index);
        fail("{}:{}: unknown operator {:?}; {}", file, number, name,
             suggest(name.find("::") == std::string::npos ? "aten::" + name : name,
                     std::vector<std::string>(names.begin(), names.end())));
      }
    }
  }
  if (!any) fail("{} names no operator; write it with `opdock deps`", file);
}

}  // namespace

void select_operators(Library& library, const std::string& file) {
  Index index;
  for (Family& family : library.families) {
    for (Entry& entry : family.entries) {
      entry.built = false;
      for (const Overload& overload : entry.overloads) index[overload.signature.name()] = &entry;
    }
  }
  keep_listed(file, index);
  for (const auto& [name, entry] : index) {
    // With add, no plugin's table of pointwise kernels is empty.
    if (name == "aten::add.Tensor" || only_moves_data(*entry, index)) keep(*entry, index);
  }
}

void write_left_out(Lines& out, const Entry& entry) {
  out.add("\n#include <opdock/call/left_out.hpp>\nnamespace {} {{", cpp_namespace(entry.signature));
  for (const Overload& overload : entry.overloads) {
    const std::vector<Parameter> parameters = cpp_order(overload);
    out.add("{} {}({}) {{ call::fail_left_out({}); }}", cpp_result(overload.signature),
            cpp_function(overload), fmt::join(parameters | std::views::transform(cpp_type), ", "),
            operator_object(overload.signature));
  }
  out.add("}}");
}

}  // namespace opdock::codegen
