// From a plugin's schema text to its operators.
#include <opdock/ops.hpp>
#include <opdock/owned_schema.hpp>
#include <opdock/plugin_operators.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "custom_operator.hpp"
#include "types.hpp"

namespace opdock::custom {
namespace {

using codegen::PluginEntry;
using codegen::Term;

/// An operator, and all that its schema refers to.
struct Definition {
  Definition(const Signature& signature, const std::string& origin, const PluginEntry& source,
             OpdockTypedCaller caller)
      : owned(signature, origin), op(owned.schema, source, caller) {}

  OwnedSchema owned;
  CustomOperator op;
  std::string kernel_signature;
  std::vector<const Operator*> uses;
};

struct PluginOperators {
  std::vector<PluginEntry> entries;
  std::list<Definition> definitions;
};

/// By the plugin's library and its text. Operators never end, so one whose load failed gets the
/// same ones when it is tried again.
struct Plugins {
  std::mutex mutex;
  std::map<std::string, PluginOperators> all;

  const Definition* find(const Operator& op) const {
    for (const auto& [key, plugin] : all) {
      for (const Definition& definition : plugin.definitions) {
        if (&definition.op == &op) return &definition;
      }
    }
    return nullptr;
  }
};

Plugins& plugins() {
  static auto* const instance = new Plugins;
  return *instance;
}

/// Opdock's own operators, which are all that the plugin's build knew.
codegen::Catalogue builtin_operators() {
  codegen::Catalogue operators;
  for (const Operator* op : all_operators()) {
    if (!op->is_generated() || plugins().find(*op) != nullptr) continue;
    operators.emplace(op->name(), parse_signature(op->schema().signature));
  }
  return operators;
}

void add_definitions(const Backend& backend, const PluginEntry& source, OpdockTypedCaller caller,
                     std::list<Definition>& definitions) {
  const codegen::Entry& entry = source.entry;
  const std::string origin = fmt::format("{}:{} of the plugin \"{}\"", entry.place.file(),
                                         entry.place.line(), backend.name);
  const Operator* plain = nullptr;
  for (const codegen::Overload& overload : entry.overloads) {
    Definition& definition = definitions.emplace_back(overload.signature, origin, source, caller);
    Schema& schema = definition.owned.schema;
    schema.kind = entry.kind;
    schema.variant_of = plain;
    schema.whole = entry.whole;
    schema.pointwise = entry.is_pointwise();
    if (plain != nullptr) continue;
    plain = &definition.op;
    if (!entry.has_kernel()) continue;
    definition.kernel_signature = codegen::kernel_signature(entry);
    schema.dtypes = entry.dtypes;
    schema.kernel_signature = definition.kernel_signature;
    schema.kernel_hash = codegen::kernel_hash(entry);
  }
}

void bind_calls(PluginOperators& plugin) {
  const auto bind = [&](Term& term) {
    if (term.action != codegen::Action::kCall) return;
    const auto own = std::ranges::find(plugin.definitions, term.text,
                                       [](const Definition& each) { return each.op.name(); });
    term.op = own != plugin.definitions.end() ? &own->op : find_operator(term.text);
  };
  for (PluginEntry& source : plugin.entries) {
    for_each_decomposition_term(source, bind);
    for (Term& formula : source.formulas) for_each_term(formula, bind);
  }
}

bool draws(const Operator* op) {
  return op->schema().random || std::ranges::any_of(op->schema().uses, draws);
}

void note_uses(PluginOperators& plugin) {
  for (Definition& definition : plugin.definitions) {
    const PluginEntry& source = definition.op.source;
    if (!source.decomposes()) continue;
    definition.uses = {&ops::aten::copy};  // which converts and lays out the results
    if (source.decomposition) add_uses(*source.decomposition, definition.uses);
    if (source.on_integers) add_uses(*source.on_integers, definition.uses);
    definition.owned.schema.uses = definition.uses;
  }
  for (Definition& definition : plugin.definitions) {
    definition.owned.schema.random = draws(&definition.op);
  }
}

PluginOperators read(const Backend& backend, const OpdockSchemas& schemas) {
  std::vector<YamlNode> files;
  files.reserve(schemas.file_count);
  for (size_t i = 0; i < schemas.file_count; ++i) {
    files.push_back(YamlNode::parse(schemas.texts[i], schemas.file_names[i]));
  }
  PluginOperators plugin{codegen::read_plugin_schemas(files, builtin_operators()), {}};
  const auto has_kernel = [](const PluginEntry& source) { return source.entry.has_kernel(); };
  if (const auto kernels = std::ranges::count_if(plugin.entries, has_kernel);
      std::cmp_not_equal(kernels, schemas.caller_count)) {
    fail("it gives {} typed callers for {} operators; rebuild it against this SDK",
         schemas.caller_count, kernels);
  }
  const OpdockTypedCaller* caller = schemas.callers;
  for (const PluginEntry& source : plugin.entries) {
    add_definitions(backend, source, has_kernel(source) ? *caller++ : nullptr, plugin.definitions);
  }
  bind_calls(plugin);
  note_uses(plugin);
  return plugin;
}

void interpret(const Backend& backend, const OpdockSchemas& schemas,
               std::vector<const Operator*>& defined) {
  std::string key = backend.library.string();
  for (const char* text : std::span(schemas.texts, schemas.file_count)) key += text;
  const std::scoped_lock lock(plugins().mutex);
  auto found = plugins().all.find(key);
  if (found == plugins().all.end())
    found = plugins().all.emplace(key, read(backend, schemas)).first;
  for (Definition& definition : found->second.definitions) {
    CustomOperator& op = definition.op;
    if (const Operator* taken = find_operator(op.name())) {
      fail("{} is already defined at {}; load only one of the two, or rename the operator",
           op.name(), taken->schema().origin);
    }
    defined.reserve(defined.size() + 1);
    op.define(functions_of(op));
    defined.push_back(&op);
    if (op.schema().variant_of == nullptr) define_formulas(op);
  }
}

[[maybe_unused]] const bool announced = (set_schema_interpreter(interpret), true);

}  // namespace

const PluginEntry* find_source(const Operator& op) {
  const std::scoped_lock lock(plugins().mutex);
  const Definition* definition = plugins().find(op);
  return definition != nullptr ? &definition->op.source : nullptr;
}

void add_uses(const Term& term, std::vector<const Operator*>& uses) {
  const auto add = [&](const Operator* op) {
    if (op->schema().kind != OpKind::kView && std::ranges::count(uses, op) == 0) uses.push_back(op);
  };
  for_each_term(term, [&](const Term& part) {
    if (part.op != nullptr) add(part.op);
    const bool extreme =
        part.action == codegen::Action::kMinimum || part.action == codegen::Action::kMaximum;
    if (!extreme || part.type != Type::kTensor) return;
    for (const Operator* op :
         {&ops::aten::lt_Tensor, &ops::aten::eq_Tensor, &ops::aten::where_self}) {
      add(op);
    }
  });
}

}  // namespace opdock::custom
