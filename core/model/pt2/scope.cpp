#include "pt2/scope.hpp"

#include <algorithm>

#include "file_kind.hpp"
#include "pt2/literals.hpp"
#include "pt2/support.hpp"

namespace opdock::pt2 {
namespace {

/// The stack reads "KEY,PATH,CLASS;..." from the outermost module inwards. A path may hold commas.
/// It serves only reports, so one that reads otherwise is no error.
std::string module_path(const Json& node) {
  const std::optional<Json> metadata = node.find("metadata");
  const std::optional<Json> stack = metadata ? metadata->find("nn_module_stack") : std::nullopt;
  if (!stack || !stack->is_text()) return {};
  const std::string innermost = stack->text().substr(stack->text().rfind(';') + 1);
  const size_t first = innermost.find(',');
  const size_t last = innermost.rfind(',');
  return first < last ? innermost.substr(first + 1, last - first - 1) : "";
}

}  // namespace

ir::ValueId Scope::lookup(const std::string& name) const {
  const auto found = ids_.find(name);
  if (found == ids_.end()) fail_damaged("\"{}\" is used before it is defined", name);
  return found->second;
}

ir::TensorMeta Scope::meta(const std::string& name) const {
  return read_meta(source_["tensor_values"][name]);
}

ir::Operand Scope::operand(const Json& member, Type wanted) const {
  const Json value = member.key() == "as_optional_tensor" ? member.only() : member;
  if (value.key() == "as_tensor") return lookup(value["name"].text());
  // An empty list may be written as a list of any type.
  if (value.is_list() && value.items().empty()) {
    return wanted == Type::kTensorList ? ir::Operand(ir::ValueList()) : Value(IntList());
  }
  if (value.key() != "as_tensors" && value.key() != "as_optional_tensors") {
    return read_literal(value);
  }
  ir::ValueList list;
  for (const Json& item : value.items()) {
    const std::optional<Json> tensor = value.key() == "as_tensors" ? item : item.find("as_tensor");
    list.push_back(tensor ? std::optional(lookup((*tensor)["name"].text())) : std::nullopt);
  }
  return list;
}

void Scope::import_call(const Json& node) {
  const Operator* op = find_operator(operator_name(node["target"].text()));
  if (op == nullptr) fail_damaged("it calls {} out of place", node["target"].text());
  const ListRef<Argument> arguments = op->schema().arguments;
  std::vector<std::optional<ir::Operand>> operands(arguments.size());
  for (const Json& input : node["inputs"].items()) {
    const std::string& name = input["name"].text();
    const Argument* argument = std::ranges::find(arguments, name, &Argument::name);
    if (argument == arguments.end()) {
      fail(ErrorCode::kUnsupported, "{} has no argument \"{}\" here; upgrade Opdock", op->name(),
           name);
    }
    operands[argument - arguments.begin()] = operand(input["arg"].only(), argument->type);
  }
  std::vector<ir::ValueInfo> results;
  for (const Json& output : node["outputs"].items()) {
    if (!output.find("as_none")) {
      const std::string& name = output["as_tensor"]["name"].text();
      results.push_back({name, meta(name)});
    } else if (op->schema().results > 0) {
      results.emplace_back();
    }
  }
  for (const ir::ValueId id :
       graph_.add_node(*op, std::move(operands), std::move(results), module_path(node)).results) {
    bind(graph_[id].name, id);
  }
}

// The inputs have no names: the mode's settings come first, then the graph, then its operands.
void Scope::import_inlined(const Json& node) {
  const std::vector<Json> inputs = node["inputs"].items();
  const auto callee = std::ranges::find_if(
      inputs, [](const Json& input) { return input["arg"].find("as_graph").has_value(); });
  if (callee == inputs.end()) fail_damaged("a call has no graph");
  const Json body = (*callee)["arg"]["as_graph"]["graph"];
  const std::vector<Json> parameters = body["inputs"].items();
  const std::vector<Json> returned = body["outputs"].items();
  const std::vector<Json> outputs = node["outputs"].items();
  if (std::ssize(parameters) != inputs.end() - callee - 1) {
    fail_damaged("a call does not fit its graph");
  }
  const auto name_of = [](const Json& argument) { return argument["as_tensor"]["name"].text(); };

  Scope inner(graph_, body);
  for (size_t i = 0; i < parameters.size(); ++i) {
    inner.bind(name_of(parameters[i]), lookup(name_of(callee[i + 1]["arg"])));
  }
  inner.import_nodes();
  for (size_t i = 0; i < std::min(outputs.size(), returned.size()); ++i) {
    if (outputs[i].find("as_tensor")) bind(name_of(outputs[i]), inner.lookup(name_of(returned[i])));
  }
}

void Scope::import_nodes() {
  for (const Json& node : source_["nodes"].items()) {
    if (is_inlined(node)) {
      import_inlined(node);
      continue;
    }
    try {
      import_call(node);
    } catch (const Error& error) {
      const std::optional<Json> name = node.find("name");
      fail(error.code(), "node \"{}\": {}", name.value_or(node["target"]).text(), error.what());
    }
  }
}

}  // namespace opdock::pt2
