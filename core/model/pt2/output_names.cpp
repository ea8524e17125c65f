#include "pt2/output_names.hpp"

#include <set>

#include "file_kind.hpp"

namespace opdock::pt2 {
namespace {

constexpr int kMostNesting = 64;

/// Empty unless the list is all strings and integers.
std::vector<std::string> as_keys(const Json& list) {
  std::vector<std::string> keys;
  if (!list.is_list()) return keys;
  for (const Json& key : list.items()) {
    if (!key.is_text() && !key.is_integer()) return {};
    keys.push_back(key.is_text() ? key.text() : std::to_string(key.integer()));
  }
  return keys;
}

/// What a container calls its children. Any type may register a context of its own, so one that is
/// not understood gives no keys.
std::vector<std::string> keys_of(const Json& module, const Json& container) {
  const std::optional<Json> context = container.find("context");
  if (!context || !context->is_text()) return {};
  if (const std::optional<Json> tuples = module.find("treespec_namedtuple_fields")) {
    if (const std::optional<Json> tuple = tuples->find(context->text())) {
      return as_keys((*tuple)["field_names"]);
    }
  }
  if (!JsonDocument::is_valid(context->text())) return {};
  const JsonDocument document(context->text(), "out_spec");
  if (!document.root().is_list()) return {};
  // A dataclass lists the fields that have values, and then those that are None.
  const std::vector<Json> items = document.root().items();
  return as_keys(!items.empty() && items[0].is_list() ? items[0] : document.root());
}

/// Adds each leaf's path, or "" if there is no key on the way to it.
void add_leaves(const Json& module, const Json& tree, const std::string& path, bool keyed,
                int nesting, std::vector<std::string>& names) {
  if (nesting > kMostNesting) fail_damaged("its outputs nest more than {} deep", kMostNesting);
  if (!tree.find("type")) {
    names.push_back(keyed ? path : "");
    return;
  }
  const std::vector<Json> children = tree["children_spec"].items();
  const std::vector<std::string> keys = keys_of(module, tree);
  const bool has_keys = keys.size() == children.size();
  for (size_t i = 0; i < children.size(); ++i) {
    const std::string key =
        has_keys ? keys[i] : fmt::format("{}{}", nesting == 0 ? "output_" : "", i);
    add_leaves(module, children[i], nesting == 0 ? key : fmt::format("{}.{}", path, key),
               keyed || has_keys, nesting + 1, names);
  }
}

std::vector<std::string> recorded_names(const Json& module) {
  std::vector<std::string> names;
  const std::vector<Json> calls = module["module_call_graph"].items();
  if (calls.empty() || !calls[0].find("signature")) return names;
  const JsonDocument spec(calls[0]["signature"]["out_spec"].text(), "out_spec");
  const std::vector<Json> parts = spec.root().items();  // a version and the tree
  if (parts.size() == 2) add_leaves(module, parts[1], "", false, 0, names);
  return names;
}

std::vector<std::string> with_numbers_for_blanks(std::vector<std::string> names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = names.size() == 1 ? "output" : fmt::format("output_{}", i);
  }
  return names;
}

}  // namespace

std::vector<std::string> output_names(const Json& module, size_t count) {
  std::vector<std::string> names = with_numbers_for_blanks(recorded_names(module));
  if (names.size() == count && std::set(names.begin(), names.end()).size() == count) return names;
  return with_numbers_for_blanks(std::vector<std::string>(count));
}

}  // namespace opdock::pt2
