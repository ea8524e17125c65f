// One entry of a schema file.
#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "derivative.hpp"
#include "expression.hpp"
#include "fields.hpp"
#include "schema.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

constexpr std::string_view kGeneratedNames[] = {"call", "error", "inputs", "into",
                                                "keys", "pin",   "result", "spec"};

/// Refuses what the notation allows and generated code does not.
void check_signature(const Signature& signature) {
  if (!signature.other_results.empty()) fail("each result must be a Tensor");
  for (const Parameter& parameter : signature.parameters) {
    const std::string& name = parameter.name;
    const bool numbered = name.size() == std::size("result") && name.starts_with("result");
    if (numbered || std::ranges::count(kGeneratedNames, name) > 0) {
      fail("generated code uses the name \"{}\"; give the argument another", name);
    }
    const bool first = &parameter == signature.parameters.data();
    if (parameter.alias != (first ? signature.result_alias : Alias::kNone)) {
      fail("only the first argument may have (a) or (a!), and the result must have the same");
    }
  }
}

Signature read_signature(const YamlNode& node) {
  const std::string text = node.text("op");
  try {
    Signature signature = parse_signature(text);
    check_signature(signature);
    return signature;
  } catch (const Error& error) {
    node.fail(error.what());
  }
}

Parameter& parameter_named(Entry& entry, const YamlNode& node) {
  std::vector<std::string> names;
  names.reserve(entry.signature.parameters.size());
  for (const Parameter& parameter : entry.signature.parameters) names.push_back(parameter.name);
  return entry.signature.parameters[choice(node, "argument", names)];
}

void read_kind(Entry& entry, const Fields& fields) {
  if (fields.at("kind")) {
    entry.kind = static_cast<OpKind>(
        choice(fields.at("kind"), "kind", {"view", "primitive", "kernel", "composite"}));
  } else if (!entry.shape) {
    entry.kind = OpKind::kComposite;
  }
  const bool composite = entry.kind == OpKind::kComposite;
  if (!(composite ? entry.decompose : entry.shape)) {
    entry.place.fail(composite ? "the operator needs `shape` for a kernel, or `decompose`"
                               : "the operator needs `shape`");
  }
  if (!composite && entry.kind != OpKind::kKernel && entry.decompose) {
    fields.at("decompose").fail(fmt::format("a {} has no `decompose`", name(entry.kind)));
  }
  if (entry.kind == OpKind::kView && entry.signature.results != 1) {
    entry.place.fail("a view must have one result");
  }
  if (entry.has_kernel() && entry.signature.result_alias != Alias::kNone) {
    entry.place.fail("a kernel's result shares no argument; use `kind: view` or `variants`");
  }
  if (entry.has_kernel()) return;
  for (const char* key : {"dtypes", "adapts", "omit", "choices", "outputs", "assumes", "check",
                          "promote", "definition", "tolerance", "cases"}) {
    if (fields.at(key)) {
      fields.at(key).fail(fmt::format("`{}` is for an operator with a kernel", key));
    }
  }
}

/// What an operator does that its signature does not say.
void read_effects(Entry& entry, const Fields& fields) {
  if (const YamlNode& whole = fields.at("whole")) {
    entry.whole = whole.flag("whole");
    if (entry.kind != OpKind::kComposite || entry.shape) {
      whole.fail("`whole` is for a composite with no `shape`");
    }
  }
  if (const YamlNode& random = fields.at("random")) entry.random = random.flag("random");
  const auto tensor_named = [&](const YamlNode& node) -> Parameter& {
    Parameter& parameter = parameter_named(entry, node);
    if (parameter.type != Type::kTensor || !entry.expands_above_keys()) {
      node.fail("only a composite's tensor can be written or shared with no mark in the signature");
    }
    return parameter;
  };
  if (const YamlNode& shared = fields.at("shares")) tensor_named(shared).hidden_share = true;
  for (const auto& [tensor, condition] : fields.at("writes").entries("writes")) {
    const Parameter& flag = parameter_named(entry, condition);
    if (flag.type != Type::kBool) condition.fail("the condition of a write must be a bool");
    tensor_named(tensor).written_if = static_cast<int>(&flag - entry.signature.parameters.data());
  }
}

/// What the operator reaches. The names are resolved once every entry is read.
void read_reach(Entry& entry, const Fields& fields) {
  for (const char* key : {"uses", "costliest"}) {
    if (fields.at(key) && !entry.decompose) {
      fields.at(key).fail(fmt::format("`{}` is for an operator with `decompose`", key));
    }
  }
  if (fields.at("derivative_uses") && !fields.at("derivative")) {
    fields.at("derivative_uses").fail("`derivative_uses` is for an operator with `derivative`");
  }
  entry.listed_uses = fields.at("uses").items();
  entry.listed_derivative_uses = fields.at("derivative_uses").items();
  if (fields.at("costliest")) entry.listed_costliest.emplace(fields.at("costliest"));
  entry.host = snippet(fields, "host").text;
  if (!entry.host.empty() && (entry.kind != OpKind::kKernel || entry.decompose)) {
    fields.at("host").fail("`host` is for a kernel op with no `decompose`");
  }
}

void read_kernel_parameters(Entry& entry, const Fields& fields) {
  for (const YamlNode& item : fields.at("omit").items()) {
    parameter_named(entry, item).omitted = true;
  }
  for (const YamlNode& item : fields.at("adapts").items()) {
    Parameter& parameter = parameter_named(entry, item);
    if (!parameter.holds_tensors()) item.fail("only a tensor can be adapted");
    parameter.adapted = true;
  }
  for (const YamlNode& item : fields.at("promote").items()) {
    Parameter& parameter = parameter_named(entry, item);
    if (parameter.type != Type::kScalar) item.fail("only a Scalar needs `promote`");
    parameter.promotes = true;
  }
  for (const auto& [key, list] : fields.at("choices").entries("choices")) {
    Parameter& parameter = parameter_named(entry, key);
    if (parameter.type != Type::kString) key.fail("only a str has choices");
    for (const YamlNode& item : list.items()) {
      parameter.choices.push_back(identifier(item, "a choice"));
    }
  }
  for (Parameter& parameter : entry.signature.parameters) {
    // A kernel reads these from its output.
    const bool placement = parameter.type >= Type::kDType && parameter.type <= Type::kMemoryFormat;
    if (placement || parameter.name == "pin_memory") parameter.omitted = true;
    if (parameter.type == Type::kString && !parameter.omitted &&
        (parameter.choices.empty() || parameter.optional)) {
      entry.place.fail(fmt::format("\"{}\" is a str, so it needs `choices` and cannot be optional",
                                   parameter.name));
    }
  }
}

void read_outputs(Entry& entry, const YamlNode& list) {
  for (const YamlNode& item : list.items()) entry.outputs.push_back(identifier(item, "an output"));
  if (!list && entry.signature.results == 1) entry.outputs = {"out"};
  if (entry.outputs.size() != entry.signature.results) {
    list.fail(fmt::format("`outputs` must name the {} results", entry.signature.results));
  }
}

void check_pointwise(const Entry& entry, const Fields& fields) {
  if (!entry.is_pointwise()) {
    for (const char* key : {"check", "promote", "definition"}) {
      if (fields.at(key)) fields.at(key).fail(fmt::format("`{}` is for a pointwise operator", key));
    }
    return;
  }
  choice(fields.at("shape"), "pointwise rule",
         {"pointwise", "pointwise_float", "pointwise_compare", "pointwise_select"});
  if (!entry.definition) entry.place.fail("a pointwise operator needs its `definition`");
  const std::vector<Parameter>& parameters = entry.signature.parameters;
  const auto is_input = [](const Parameter& p) { return p.type == Type::kTensor && !p.optional; };
  const auto inputs = std::ranges::count_if(parameters, &Parameter::holds_tensors);
  if (inputs < 1 || inputs > 3 || entry.signature.results != 1 ||
      !std::all_of(parameters.begin(), parameters.begin() + inputs, is_input)) {
    entry.place.fail("a pointwise operator starts with one to three tensors, and has one result");
  }
  if (lower_case(entry.shape.text) == "pointwise_select" && inputs < 2) {
    entry.place.fail("pointwise_select needs a mask and a tensor to select from");
  }
  check_definition(entry, fields.at("definition"));
}

Overload read_variant(const Entry& entry, const YamlNode& item) {
  // `out: NAME` gives an overload name that ATen does not derive in the usual way.
  const auto named = item.is_map() ? item.fields("a variant", {"out"}) : Fields{};
  const bool out = item.is_map() || choice(item, "variant", {"inplace", "out"}) == 1;
  Signature signature = entry.signature;
  if (signature.results != 1 || signature.result_alias != Alias::kNone ||
      entry.kind == OpKind::kView) {
    item.fail("only an operator with one new result can have variants");
  }
  signature.result_alias = Alias::kWritten;
  if (!out) {
    if (signature.parameters.empty() || signature.parameters[0].written_type != "Tensor") {
      item.fail("an in-place variant needs a Tensor as the first argument");
    }
    signature.function += "_";
    signature.parameters[0].alias = Alias::kWritten;
    return {Form::kInPlace, signature};
  }
  const bool unnamed = signature.overload.empty() || signature.overload == "Tensor";
  signature.overload = unnamed ? "out" : signature.overload + "_out";
  if (item.is_map()) signature.overload = identifier(named.at("out"), "the overload's name");
  signature.parameters.push_back({.name = "out",
                                  .type = Type::kTensor,
                                  .written_type = "Tensor",
                                  .keyword_only = true,
                                  .alias = Alias::kWritten});
  return {Form::kOut, signature};
}

}  // namespace

Entry read_entry(const YamlNode& node, bool of_plugin) {
  const Fields fields = node.fields(
      "an operator",
      {"op",         "doc",     "kind",      "shape",  "dtypes",         "adapts",     "omit",
       "choices",    "outputs", "assumes",   "check",  "promote",        "definition", "decompose",
       "whole",      "random",  "shares",    "writes", "variants",       "tolerance",  "cases",
       "derivative", "uses",    "costliest", "host",   "derivative_uses"});
  const YamlNode& shape = fields.at("shape");
  const bool patterns = of_plugin && shape.is_map();
  Entry entry{.place = fields.at("op"),
              .signature = read_signature(fields.at("op")),
              .doc = one_line(fields.at("doc").text("doc")),
              .assumes = snippet(fields, "assumes").text,
              .dtypes = read_dtypes(fields.at("dtypes")),
              .shape = patterns ? Snippet{"patterns", shape.line()} : snippet(fields, "shape"),
              .check = snippet(fields, "check"),
              .definition = snippet(fields, "definition"),
              .decompose = snippet(fields, "decompose")};
  if (entry.shape && !patterns) identifier(shape, "the shape rule");
  if (entry.check) identifier(fields.at("check"), "the check");
  read_kind(entry, fields);
  read_effects(entry, fields);
  read_reach(entry, fields);
  if (entry.has_kernel()) {
    if (entry.dtypes.empty()) {
      entry.dtypes = entry.shape.text == "pointwise_float" ? kFloatingDTypes : kAllDTypes;
    }
    read_kernel_parameters(entry, fields);
    read_outputs(entry, fields.at("outputs"));
    check_pointwise(entry, fields);
    entry.tolerance = read_tolerance(entry, fields.at("tolerance"));
    entry.cases = read_cases(entry, fields.at("cases"));
  }
  entry.derivative = read_derivative(entry, fields.at("derivative"));
  entry.derivative_line = fields.at("derivative").line();
  entry.overloads.push_back({Form::kPlain, entry.signature});
  for (const YamlNode& item : fields.at("variants").items()) {
    entry.overloads.push_back(read_variant(entry, item));
  }
  return entry;
}

}  // namespace opdock::codegen
