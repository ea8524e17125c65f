#include "plugin/plugin_schemas.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "derivative.hpp"
#include "fields.hpp"

namespace opdock::codegen {
namespace {

/// The other keys lead to C++ in the core.
Fields fields_of(const YamlNode& node) {
  return node.fields(
      "a plugin's operator",
      {"op", "doc", "kind", "shape", "dtypes", "omit", "choices", "outputs", "assumes", "promote",
       "definition", "decompose", "derivative", "whole", "variants", "tolerance", "cases"});
}

/// Refuses what only Opdock's own operators can have.
void check_entry(const Entry& entry, const Fields& fields, const Catalogue& builtin) {
  const Signature& signature = entry.signature;
  const auto in_space = [&](const auto& each) { return each.second.space == signature.space; };
  if (std::ranges::any_of(builtin, in_space)) {
    entry.place.fail(fmt::format(
        "the namespace {} is Opdock's, and its operators need only a kernel; give a new operator "
        "a namespace of the plugin's",
        signature.space));
  }
  if (entry.kind != OpKind::kKernel && entry.kind != OpKind::kComposite) {
    fields.at("kind").fail("a plugin's operator is a kernel op or a composite");
  }
  if (signature.results == 0 || signature.result_alias != Alias::kNone) {
    entry.place.fail("a plugin's operator returns new tensors; to write in place, use `variants`");
  }
  for (const std::string& output : entry.outputs) {
    if (std::ranges::count(signature.parameters, output, &Parameter::name) == 0) continue;
    entry.place.fail(fmt::format("an argument and an output are both named \"{}\"", output));
  }
  if (entry.decomposes_in_cpp()) {
    fields.at("decompose").fail("the host runs none of a plugin's C++ here; write an expression");
  }
  if (entry.tolerance && entry.tolerance->rule && entry.tolerance->rule.text != "magnitudes") {
    fields.at("tolerance").fail("the only rule for a plugin is `magnitudes`; else give `scale`");
  }
}

Term read_tensors(const Entry& entry, const Snippet& snippet, const char* part, const Scope& scope,
                  size_t count) {
  return read_at(entry, snippet.line, part, [&] {
    return count == 1 ? read_term(snippet.text, scope, Type::kTensor)
                      : read_term(snippet.text, scope, Type::kTensorList, count);
  });
}

void read_decomposition(PluginEntry& plugin, Scope scope) {
  const Entry& entry = plugin.entry;
  if (entry.decompose) {
    plugin.decomposition =
        read_tensors(entry, entry.decompose, "the decomposition", scope, entry.signature.results);
  }
  if (entry.decompose || !entry.definition) return;
  for (size_t i = 0; i < scope.names.size() && scope.names[i].type == Type::kTensor; ++i) {
    scope.names[i].text = std::string(1, "xyz"[i]);
  }
  const auto definition_on = [&](Category elements) {
    scope.elements = elements;
    return read_tensors(entry, entry.definition, "the definition", scope, 1);
  };
  if (!(entry.dtypes & kFloatingDTypes).empty()) {
    plugin.decomposition = definition_on(Category::kFloating);
  }
  if (!kFloatingDTypes.contains(entry.dtypes)) {
    plugin.on_integers = definition_on(Category::kIntegral);
  }
}

void read_formulas(PluginEntry& plugin, Scope scope) {
  const Entry& entry = plugin.entry;
  if (!entry.derivative) return;
  scope.names.push_back({gradient_name(entry), Type::kTensor});
  scope.names.push_back({scope.slot_of("wanted") ? "" : "wanted", Type::kIntList});
  for (const auto& [text, position] : result_names(entry)) {
    scope.names.push_back({text, Type::kTensor});
  }
  for (const Formula& formula : *entry.derivative) {
    plugin.formulas.push_back(
        read_tensors(entry, formula.expression, "the derivative", scope, formula.gives.size()));
  }
}

void read_tolerance_terms(PluginEntry& plugin) {
  const Entry& entry = plugin.entry;
  if (!entry.tolerance) return;
  Scope scope = scope_of(entry);
  scope.names.push_back({"out", Type::kTensor});
  for (const char* element : {"x", "y", "z"}) {
    scope.names.push_back({entry.is_pointwise() ? element : "", Type::kFloat});
  }
  const auto read = [&](const Snippet& formula) -> std::optional<Term> {
    if (!formula) return std::nullopt;
    return read_at(entry, formula.line, "the tolerance",
                   [&] { return read_term(formula.text, scope, Type::kScalar); });
  };
  plugin.scale = read(entry.tolerance->scale);
  plugin.terms = read(entry.tolerance->terms);
}

std::map<std::string, Term> read_case_terms(const Entry& entry, const Case& written) {
  Scope scope;
  for (const Letter& letter : written.letters) {
    scope.names.push_back(
        {std::string(1, letter.name), letter.is_run() ? Type::kIntList : Type::kInt});
  }
  std::map<std::string, Term> terms;
  const auto add = [&](const std::string& text, Type type) {
    // A letter alone may be a run.
    const auto read = [&] {
      return scope.slot_of(text) ? read_term(text, scope) : read_term(text, scope, type);
    };
    terms.emplace(text, read_at(entry, written.line, "the case", read));
  };
  const std::function<void(const Given&)> visit = [&](const Given& given) {
    if (given.kind == Given::Kind::kNumber) add(given.text, Type::kScalar);
    if (given.kind == Given::Kind::kTensor) add(given.limit, Type::kInt);
    for (const std::string& size : given.sizes) add(size, Type::kInt);
    for (const Given& item : given.items) visit(item);
  };
  for (const auto& [position, given] : written.arguments) visit(given);
  return terms;
}

/// `path` leads to the entry, and those in `sound` have been followed to their ends.
void refuse_cycle(const PluginEntry& plugin, const std::vector<PluginEntry>& all,
                  std::vector<std::string> path, std::set<std::string>& sound) {
  const std::string own = plugin.entry.signature.name();
  if (sound.contains(own)) return;
  if (const auto start = std::ranges::find(path, own); start != path.end()) {
    plugin.entry.place.fail(fmt::format("decompositions form a cycle: {} -> {}",
                                        fmt::join(start, path.end(), " -> "), own));
  }
  path.push_back(own);
  for_each_decomposition_term(plugin, [&](const Term& term) {
    if (term.action != Action::kCall) return;
    for (const PluginEntry& other : all) {
      if (other.entry.signature.name() == term.text) refuse_cycle(other, all, path, sound);
    }
  });
  sound.insert(own);
}

PluginEntry read_plugin_entry(const YamlNode& node, const Catalogue& builtin) {
  const Fields fields = fields_of(node);
  PluginEntry plugin{read_entry(node, /*of_plugin=*/true)};
  const Entry& entry = plugin.entry;
  check_entry(entry, fields, builtin);
  if (entry.shape && !entry.is_pointwise()) {
    plugin.shape = read_shape_patterns(entry, fields.at("shape"));
  }
  read_tolerance_terms(plugin);
  for (const Case& written : entry.cases) plugin.cases.push_back(read_case_terms(entry, written));
  return plugin;
}

}  // namespace

Scope scope_of(const Entry& entry) {
  Scope scope;
  for (const Parameter& p : entry.signature.parameters) scope.names.push_back({p.name, p.type});
  return scope;
}

Term read_at(const Entry& entry, int line, std::string_view part,
             const std::function<Term()>& read) try {
  return read();
} catch (const Error& error) {
  fail("{}:{}: in {}, {}", entry.place.file(), line, part, error.what());
}

std::vector<PluginEntry> read_plugin_schemas(const std::vector<YamlNode>& files,
                                             Catalogue operators) {
  std::vector<PluginEntry> all;
  for (const YamlNode& file : files) {
    if (!file.is_list()) file.fail("a schema file is a list of operators, each starting \"- op:\"");
    for (const YamlNode& node : file.items()) all.push_back(read_plugin_entry(node, operators));
  }
  std::map<std::string, std::string> places;
  for (const PluginEntry& plugin : all) {
    const YamlNode& place = plugin.entry.place;
    for (const auto& [form, signature] : plugin.entry.overloads) {
      const auto [old, fresh] =
          places.emplace(signature.space + "::" + signature.identifier(), place.origin());
      if (!fresh)
        place.fail(fmt::format("{} is already defined at {}", signature.name(), old->second));
      operators.emplace(signature.name(), signature);
    }
  }
  for (PluginEntry& plugin : all) {
    Scope scope = scope_of(plugin.entry);
    scope.operators = &operators;
    read_decomposition(plugin, scope);
    read_formulas(plugin, scope);
  }
  std::set<std::string> sound;
  for (const PluginEntry& plugin : all) refuse_cycle(plugin, all, {}, sound);
  return all;
}

}  // namespace opdock::codegen
