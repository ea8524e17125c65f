#include <opdock/describe.hpp>
#include <opdock/describe_symbolic.hpp>
#include <opdock/device.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/printer.hpp>
#include <opdock/shape_env.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lines.hpp"

namespace opdock::ir {
namespace {

std::string use(const Graph& graph, ValueId id) { return "%" + graph[id].name; }

template <class Items, class Text>
std::string joined(const Items& items, const Text& text) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(text(item));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string definitions(const Graph& graph, std::span<const ValueId> ids) {
  return joined(ids, [&](ValueId id) { return definition_text(graph, id); });
}

std::string operand_text(const Graph& graph, const Operand& operand) {
  if (const auto* literal = std::get_if<Value>(&operand)) return literal_text(literal->ref());
  if (const auto* id = std::get_if<ValueId>(&operand)) return use(graph, *id);
  const auto tensor = [&](std::optional<ValueId> id) { return id ? use(graph, *id) : "None"; };
  const auto size = [&](const SizeList::value_type& item) {
    const auto* id = std::get_if<ValueId>(&item);
    return id != nullptr ? use(graph, *id) : std::to_string(std::get<int64_t>(item));
  };
  const auto* sizes = std::get_if<SizeList>(&operand);
  return fmt::format("[{}]", sizes != nullptr ? joined(*sizes, size)
                                              : joined(std::get<ValueList>(operand), tensor));
}

}  // namespace

std::string literal_text(const ValueRef& value) {
  constexpr const char* kFormats[] = {"contiguous_format", "preserve_format", "channels_last",
                                      "channels_last_3d"};
  switch (value.type()) {
    case Type::kNone:
      return "None";
    case Type::kTensor:
      return value.tensor().is_wrapped_number() ? literal_text(wrapped_value(value.tensor()))
                                                : meta_text(meta_of(value.tensor()));
    case Type::kTensorList:
      return fmt::format("[{} tensors]", value.tensors().size());
    case Type::kSymInt:
      return describe(value.sym_int());
    case Type::kIntList:
    case Type::kSymIntList:
      return describe_list(ListRef<SymInt>(value.sym_ints()));
    case Type::kString:
      return fmt::format("{:?}", value.text());
    case Type::kDType:
      return std::string(name(value.dtype()));
    case Type::kLayout:
      return "strided";
    case Type::kDevice:
      return describe(value.device());
    case Type::kMemoryFormat:
      return kFormats[static_cast<size_t>(value.memory_format())];
    default:
      return describe(value.scalar());
  }
}

std::string call_text(const Operator& op, std::span<const std::string> operands) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Argument& argument = op.schema().arguments[i];
    if (!argument.has_default) {
      parts.push_back(operands[i]);
    } else if (operands[i] != literal_text(argument.default_value)) {
      parts.push_back(fmt::format("{}={}", argument.name, operands[i]));
    }
  }
  return fmt::format("{}({})", op.name(), fmt::join(parts, ", "));
}

std::string meta_text(const TensorMeta& meta) {
  return fmt::format("{}{}", meta.dtype, describe_list(ListRef<SymInt>(meta.sizes)));
}

std::string definition_text(const Graph& graph, ValueId id) {
  const ValueInfo& value = graph[id];
  if (!value.meta && !value.number) return use(graph, id);
  return fmt::format("{}: {}", use(graph, id),
                     value.meta ? meta_text(*value.meta) : literal_text(*value.number));
}

std::string constant_text(const Graph& graph, ValueId id) {
  const ValueInfo& value = graph[id];
  const bool has_symbols = value.number || (value.meta && is_symbolic(*value.meta));
  return fmt::format("{} = constant {}", has_symbols ? definition_text(graph, id) : use(graph, id),
                     literal_text(value.held.ref()));
}

std::string results_text(const Graph& graph, const Node& node) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < node.op->schema().results; ++i) {
    const std::span<const ValueId> items = graph.items(node, i);
    parts.push_back(items.empty() ? definition_text(graph, node.results[i])
                                  : fmt::format("[{}]", definitions(graph, items)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string call_text(const Graph& graph, const Node& node) {
  std::vector<std::string> operands;
  operands.reserve(node.operands.size());
  for (const Operand& operand : node.operands) operands.push_back(operand_text(graph, operand));
  return (node.no_grad ? "no_grad " : "") + call_text(*node.op, operands);
}

std::string return_text(const Graph& graph) {
  if (graph.outputs().empty()) return "return";
  return "return " + joined(graph.outputs(), [&](ValueId id) { return use(graph, id); });
}

std::vector<std::string> condition_lines(const Graph& graph) {
  std::vector<std::string> lines;
  if (graph.shape_env() == nullptr) return lines;
  for (const auto& [name, size, range] : graph.shape_env()->symbols()) {
    if (range == SizeRange{.least = 1}) continue;
    const bool bounded = range.most != INT64_MAX;
    lines.push_back(bounded ? fmt::format("require {} <= {} <= {}", range.least, name, range.most)
                            : fmt::format("require {} <= {}", range.least, name));
  }
  for (const Guard& guard : graph.shape_env()->guards()) {
    lines.push_back(
        fmt::format("{} {}", guard.layout_only ? "layout" : "require", describe(guard)));
  }
  return lines;
}

std::string to_text(const Graph& graph) {
  std::string text = fmt::format("graph({}):\n", definitions(graph, graph.inputs()));
  const auto add = [&](const std::string& line) { text += fmt::format("  {}\n", line); };
  for (const std::string& line : condition_lines(graph)) add(line);
  for (const ValueId id : graph.constants()) add(constant_text(graph, id));
  for (const Node& node : graph.nodes()) {
    add((node.results.empty() ? "" : results_text(graph, node) + " = ") + call_text(graph, node));
  }
  add(return_text(graph));
  return text;
}

}  // namespace opdock::ir
