#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/graph.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace opdock::ir {
namespace {

std::string literal_text(const ValueRef& value) {
  constexpr const char* kFormats[] = {"contiguous_format", "preserve_format", "channels_last",
                                      "channels_last_3d"};
  switch (value.type()) {
    case Type::kNone:
      return "None";
    case Type::kTensor:
      return value.tensor().is_wrapped_number() ? describe(value.tensor().item())
                                                : describe(value.tensor());
    case Type::kTensorList:
      return fmt::format("[{} tensors]", value.tensors().size());
    case Type::kIntList:
      return describe_list(value.ints());
    case Type::kString:
      return fmt::format("{:?}", value.text());
    case Type::kDType:
      return std::string(name(value.dtype()));
    case Type::kLayout:
      return "strided";
    case Type::kDevice:
      if (value.device() == kHost) return "cpu";
      return fmt::format("device({}, {})", static_cast<int>(value.device().type),
                         value.device().index);
    case Type::kMemoryFormat:
      return kFormats[static_cast<size_t>(value.memory_format())];
    default:
      return describe(value.scalar());
  }
}

std::string use(const Graph& graph, ValueId id) { return "%" + graph[id].name; }

std::string definition(const Graph& graph, ValueId id) {
  const std::optional<TensorMeta>& meta = graph[id].meta;
  if (!meta) return use(graph, id);
  return fmt::format("{}: {}{}", use(graph, id), meta->dtype, describe_list(meta->sizes));
}

std::string joined(const Graph& graph, std::span<const ValueId> ids,
                   std::string (*text)(const Graph&, ValueId)) {
  std::vector<std::string> parts;
  for (const ValueId id : ids) parts.push_back(text(graph, id));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string operand_text(const Graph& graph, const Operand& operand) {
  if (const auto* literal = std::get_if<Value>(&operand)) return literal_text(literal->ref());
  if (const auto* id = std::get_if<ValueId>(&operand)) return use(graph, *id);
  std::vector<std::string> items;
  for (const std::optional<ValueId>& item : std::get<ValueList>(operand)) {
    items.push_back(item ? use(graph, *item) : "None");
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string node_text(const Graph& graph, const Node& node) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const Argument& argument = node.op->schema().arguments[i];
    const std::string text = operand_text(graph, node.operands[i]);
    if (!argument.has_default) {
      parts.push_back(text);
    } else if (text != literal_text(argument.default_value)) {
      parts.push_back(fmt::format("{}={}", argument.name, text));
    }
  }
  return fmt::format("{}{}{}({})", joined(graph, node.results, definition),
                     node.results.empty() ? "" : " = ", node.op->name(), fmt::join(parts, ", "));
}

}  // namespace

std::string to_text(const Graph& graph) {
  std::string text = fmt::format("graph({}):\n", joined(graph, graph.inputs(), definition));
  for (size_t i = 0; i < graph.values().size(); ++i) {
    const auto id = static_cast<ValueId>(i);
    if (graph[id].origin != Origin::kConstant) continue;
    text +=
        fmt::format("  %{} = constant {}\n", graph[id].name, literal_text(graph[id].held.ref()));
  }
  for (const Node& node : graph.nodes()) text += fmt::format("  {}\n", node_text(graph, node));
  return text + fmt::format("  return {}\n", joined(graph, graph.outputs(), use));
}

}  // namespace opdock::ir
