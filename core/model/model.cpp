#include <opdock/describe.hpp>
#include <opdock/device.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/aliases.hpp>
#include <opdock/ir/interpreter.hpp>
#include <opdock/log.hpp>
#include <opdock/model.hpp>
#include <opdock/ops.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>

#include "pt2/import.hpp"

namespace opdock {
namespace {

Port port_of(const std::string& name, const ir::ValueInfo& value, bool written) {
  return {name, value.meta->dtype, ir::hints_of(value.meta->sizes), written};
}

/// When one tensor is the example for two inputs, the exported program reads only one of them.
void warn_of_unused_inputs(const ir::Graph& graph) {
  std::vector<bool> used(graph.values().size());
  for (const ir::ValueId id : graph.outputs()) used[index(id)] = true;
  for (const ir::Node& node : graph.nodes()) {
    for (const ir::Operand& operand : node.operands) {
      ir::for_each_value(operand, [&](ir::ValueId id) { used[index(id)] = true; });
    }
  }
  for (const ir::ValueId id : graph.inputs()) {
    if (used[index(id)]) continue;
    log_message(LogLevel::kWarning,
                fmt::format("the model never reads its input \"{}\"; if it should, export it again "
                            "with a separate example tensor for each input",
                            graph[id].name));
  }
}

void check_fixed_input(const std::string& name, const ValueRef& fixed, const Tensor& given) {
  if (fixed.is_number() && given.defined() && given.numel() == 1) {
    // A float32 file can hold the exported double only rounded.
    const DType dtype = is_floating(given.dtype()) ? given.dtype() : fixed.scalar().dtype();
    if (fixed.scalar().rounded_to(dtype).to_double() == given.item().to_double()) return;
  }
  fail("the export fixed input \"{}\"{}; leave it out, or export the model again with this value",
       name, fixed.is_number() ? " at " + describe(fixed.scalar()) : "");
}

}  // namespace

struct Model::State {
  explicit State(pt2::Imported imported)
      : interpreter(std::move(imported.graph), "model"),
        fixed_inputs(std::move(imported.fixed_inputs)) {
    const ir::Graph& graph = interpreter.graph();
    const ir::Aliases aliases(graph);
    for (const ir::ValueId id : graph.inputs()) {
      inputs.push_back(port_of(graph[id].name, graph[id], aliases.is_written(id)));
    }
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      outputs.push_back(port_of(imported.output_names[i], graph[graph.outputs()[i]], false));
    }
    has_state = std::ranges::any_of(graph.values(), [](const ir::ValueInfo& value) {
      return value.origin == ir::Origin::kConstant && !value.held.tensor().is_constant();
    });
  }

  ir::Interpreter interpreter;
  std::map<std::string, Value> fixed_inputs;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  bool has_state = false;
  Device device = default_device();
  std::mutex turn;
};

Model Model::load(const std::filesystem::path& file, std::string_view program) {
  // It also loads the backends, which may define operators that the model calls.
  const UseDevice there(default_device());
  try {
    Model model(std::make_unique<State>(pt2::import_program(file, program)));
    warn_of_unused_inputs(model.graph());
    return model;
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", file.string(), error.what());
  }
}

Model::Model(std::unique_ptr<State> state) : state_(std::move(state)) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

std::span<const Port> Model::inputs() const { return state_->inputs; }
std::span<const Port> Model::outputs() const { return state_->outputs; }
bool Model::has_state() const { return state_->has_state; }
Device Model::device() const { return state_->device; }
const ir::Graph& Model::graph() const { return state_->interpreter.graph(); }

std::vector<Tensor> Model::run(TensorList inputs, const ir::Observer& observer) const {
  std::unique_lock lock(state_->turn, std::defer_lock);
  if (has_state()) lock.lock();
  const UseDevice there(device());
  const auto is_elsewhere = [&](const Tensor& input) {
    return input.defined() && input.device() != device();
  };
  if (std::ranges::none_of(inputs, is_elsewhere)) return state_->interpreter(inputs, observer);

  std::vector<Tensor> moved(inputs.begin(), inputs.end());
  for (Tensor& input : moved) {
    if (is_elsewhere(input)) input = to(input, device(), input.dtype());
  }
  std::vector<Tensor> results = state_->interpreter(moved, observer);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (state_->inputs[i].written && is_elsewhere(inputs[i])) copy_(inputs[i], moved[i]);
  }
  return results;
}

NamedTensors Model::run_named(const NamedTensors& inputs) const {
  const std::vector<Tensor> results = run(arrange(inputs));
  NamedTensors named;
  for (size_t i = 0; i < results.size(); ++i) named[outputs()[i].name] = results[i];
  return named;
}

std::vector<Tensor> Model::arrange(const NamedTensors& inputs) const {
  std::vector<Tensor> arranged;
  std::vector<std::string> problems;
  for (const auto& [name, tensor] : inputs) {
    if (const auto fixed = state_->fixed_inputs.find(name); fixed != state_->fixed_inputs.end()) {
      check_fixed_input(name, fixed->second.ref(), tensor);
    } else if (std::ranges::count(state_->inputs, name, &Port::name) == 0) {
      problems.push_back(fmt::format("unknown input \"{}\"", name));
    }
  }
  for (const Port& port : state_->inputs) {
    if (const auto found = inputs.find(port.name); found != inputs.end()) {
      arranged.push_back(found->second);
    } else {
      problems.push_back(fmt::format("input \"{}\" is missing", port.name));
    }
  }
  if (problems.empty()) return arranged;
  std::vector<std::string> wanted;
  for (const Port& port : state_->inputs) {
    wanted.push_back(
        fmt::format("\"{}\" as {}{}", port.name, port.dtype, describe_list(port.sizes)));
  }
  if (wanted.empty()) wanted.emplace_back("nothing");
  fail("{}; give the model {}", fmt::join(problems, ", "), fmt::join(wanted, ", "));
}

}  // namespace opdock
