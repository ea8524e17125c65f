// Operators by name.
#include "registry.hpp"

#include <opdock/fail.hpp>

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "table/table.hpp"

namespace opdock {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string_view, const Operator*> by_name;
  /// Index 0 stays free, so that an operator that is not defined yet has no route.
  uint32_t last_index = 0;
};

Registry& registry() {
  static auto* const instance = new Registry;  // never ends: calls may come from static destructors
  return *instance;
}

std::string_view without_namespace(std::string_view name) {
  const size_t colons = name.find("::");
  return colons == std::string_view::npos ? name : name.substr(colons + 2);
}

/// Python prints aten::add.Tensor as torch.ops.aten.add.Tensor or aten.add.Tensor.
std::string in_schema_spelling(std::string_view pattern) {
  std::string name = lower_case(pattern);
  if (name.starts_with("torch.ops.")) name.erase(0, std::size("torch.ops.") - 1);
  if (name.starts_with("aten.")) name.replace(std::size("aten") - 1, 1, "::");
  return name;
}

/// The operator's name, cut to the parts that `pattern` has.
std::string spelled_like(std::string_view pattern, const Operator& op) {
  std::string_view name = op.name();
  if (pattern.find(':') == std::string_view::npos) name = without_namespace(name);
  if (pattern.find('.') == std::string_view::npos) {
    return std::string(name.substr(0, name.find('.')));
  }
  return std::string(name) + (name.find('.') == std::string_view::npos ? ".default" : "");
}

}  // namespace

void Operator::define(const Functions& functions) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  if (const auto found = all.by_name.find(name()); found != all.by_name.end()) {
    fail("{} is already defined at {}", name(), found->second->schema().origin);
  }
  if (index_ == 0) {
    if (all.last_index + 1 == kMaxOperators) {
      fail("{} is past the limit of {} operators", name(), kMaxOperators - 1);
    }
    index_ = ++all.last_index;
    functions_ = functions;
  }
  OperatorTable::open(*this);
  all.by_name.emplace(name(), this);
}

void forget_operator(const Operator& op) {
  const std::scoped_lock lock(registry().mutex);
  registry().by_name.erase(op.name());
}

const Operator* find_operator(std::string_view name) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.by_name.find(name);
  return found == all.by_name.end() ? nullptr : found->second;
}

std::vector<const Operator*> all_operators() {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  std::vector<const Operator*> operators;
  operators.reserve(all.by_name.size());
  for (const auto& [name, op] : all.by_name) operators.push_back(op);
  return operators;
}

std::vector<const Operator*> match_operators(std::string_view pattern) {
  const std::string glob = in_schema_spelling(pattern);
  std::vector<const Operator*> operators = all_operators();
  std::erase_if(operators, [&](const Operator* op) {
    return fnmatch(glob.c_str(), spelled_like(glob, *op).c_str(), FNM_CASEFOLD) != 0;
  });
  return operators;
}

std::vector<const Operator*> require_operators(std::string_view pattern) {
  std::vector<const Operator*> operators = match_operators(pattern);
  if (!operators.empty()) return operators;
  std::vector<std::string> names;
  const std::string wanted = in_schema_spelling(pattern);
  for (const Operator* op : all_operators()) names.push_back(spelled_like(wanted, *op));
  fail("unknown operator \"{}\"; {} (`opdock ops` lists them all)", pattern,
       suggest(wanted, names));
}

}  // namespace opdock
