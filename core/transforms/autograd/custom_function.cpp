#include <opdock/autograd.hpp>
#include <opdock/custom_function.hpp>
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

#include "history.hpp"

namespace opdock {
namespace {

using namespace autograd;

/// The position of this very tensor, or else the list's size.
size_t position_in(TensorList list, const Tensor& tensor) {
  const auto same = [&](const Tensor& other) { return other.is_same(tensor); };
  return static_cast<size_t>(std::ranges::find_if(list, same) - list.begin());
}

bool contains(TensorList list, const Tensor& tensor) {
  return position_in(list, tensor) < list.size();
}

size_t count_sharing(TensorList list, const Tensor& tensor) {
  return static_cast<size_t>(std::ranges::count_if(
      list, [&](const Tensor& other) { return other.defined() && other.shares_storage(tensor); }));
}

/// A call whose forward has run.
struct Ran {
  TensorList inputs;
  std::vector<Edge> edges = {};  ///< the inputs', from before
  ForwardContext context = {};
  std::vector<Tensor> outputs = {};
  std::vector<Tensor> written = {};

  bool varies(const Tensor& tensor) const {
    return tensor.defined() && kFloatingDTypes.contains(tensor.dtype()) &&
           !contains(context.constants, tensor);
  }
};

/// After the function's outputs it has one more, which stands for saved tensors that are neither
/// inputs nor outputs: nothing says how those vary, so a second derivative cannot pass them.
class FunctionNode final : public Node {
 public:
  static std::pair<FunctionNode*, Edge> record(const CustomFunction& function, Ran& ran) {
    Room room{ran.inputs.size(), ran.context.saved.size()};
    for (const Tensor& input : ran.inputs) room.bytes += bytes_for_outline(input);
    for (const Tensor& output : ran.outputs) room.bytes += bytes_for_outline(output);
    auto made = make<FunctionNode>(room);
    made.first->keep_call(function, ran);
    return made;
  }

  std::string_view name() const override { return name_; }

 private:
  /// Where a saved tensor's own gradient goes.
  struct Source {
    enum class Kind : uint8_t { kItself, kInput, kOutput } kind;
    size_t position = 0;
  };

  void keep_call(const CustomFunction& function, Ran& ran) {
    name_ = function.name;
    backward_ = function.backward;
    state_ = std::move(ran.context.state);
    set_outputs(static_cast<uint32_t>(ran.outputs.size() + 1));
    for (size_t i = 0; i < ran.inputs.size(); ++i) {
      add_input(std::move(ran.edges[i]), keep_outline(ran.inputs[i]));
    }
    for (const Tensor& output : ran.outputs) {
      outlines_.push_back(ran.varies(output) ? keep_outline(output) : Outline());
    }
    for (const Tensor& tensor : ran.context.saved) {
      sources_.push_back(source_of(tensor, ran));
      if (tensor.defined() && count_sharing(ran.written, tensor) > 0) {
        save(hidden_clone(tensor));
      } else {
        save(ran.varies(tensor) && contains(ran.outputs, tensor) ? hidden_alias(tensor) : tensor);
      }
    }
  }

  static Source source_of(const Tensor& tensor, const Ran& ran) {
    if (!ran.varies(tensor)) return {Source::Kind::kItself};
    if (contains(ran.inputs, tensor) && !contains(ran.written, tensor)) {
      return {Source::Kind::kInput, position_in(ran.inputs, tensor)};
    }
    if (has_history(tensor) && !contains(ran.outputs, tensor)) return {Source::Kind::kItself};
    return {Source::Kind::kOutput, position_in(ran.outputs, tensor)};
  }

  Tensor restore(size_t i, bool create_graph) {
    const Tensor& tensor = saved()[i].get("saved tensor " + std::to_string(i));
    const auto [kind, position] = sources_[i];
    if (!create_graph || kind == Source::Kind::kItself) return tensor;
    if (kind == Source::Kind::kInput) return with_history(tensor, inputs()[position].edge);
    return with_history(tensor, Edge(*this, static_cast<uint32_t>(position)));
  }

  void backward(const Step& step) override {
    if (step.grads.back().defined()) {
      fail(
          ErrorCode::kUnsupported,
          "a second derivative needs a saved tensor that is neither an input nor an output; return "
          "it, compute it in backward, or list it in `constants`");
    }
    BackwardContext context{{}, {step.wanted.begin(), step.wanted.end()}, state_};
    for (size_t i = 0; i < saved().size(); ++i)
      context.saved.push_back(restore(i, step.create_graph));
    std::vector<Tensor> grads(step.grads.begin(), step.grads.end() - 1);
    for (size_t i = 0; i < grads.size(); ++i) {
      if (grads[i].defined() || !outlines_[i].defined()) continue;
      grads[i] = zeros(outlines_[i].sym_sizes(), outlines_[i].dtype(), std::nullopt,
                       outlines_[i].device());
    }
    std::vector<Tensor> gradients = backward_(context, grads);
    if (gradients.size() != inputs().size()) {
      fail("backward gave {} gradients for {} inputs; give None for those that have none",
           gradients.size(), inputs().size());
    }
    std::ranges::move(gradients, step.gradients.begin());
  }

  std::string name_;
  decltype(CustomFunction::backward) backward_;
  std::any state_;
  std::vector<Outline> outlines_;  ///< None's for a constant output
  std::vector<Source> sources_;
};

void run_forward(const CustomFunction& function, Ran& ran) {
  const KeyScope unrecorded({}, Key::kAutograd);
  ran.outputs = function.forward(ran.context, ran.inputs);
}

/// `versions` are the inputs', from before.
void find_writes(Ran& ran, const std::vector<uint64_t>& versions) {
  std::vector<size_t> changed;
  for (size_t i = 0; i < ran.inputs.size(); ++i) {
    const Tensor& input = ran.inputs[i];
    if (!input.defined() || input.version() == versions[i]) continue;
    changed.push_back(i);
    if (!contains(ran.outputs, input) || !kFloatingDTypes.contains(input.dtype())) continue;
    prepare_write(input, true);
    Saved::release_all_over(input);
    ran.written.push_back(input);
  }
  for (const size_t i : changed) {
    if (!ran.edges[i] || count_sharing(ran.written, ran.inputs[i]) > 0) continue;
    fail("forward wrote to input {}, which requires a gradient, and must return it", i);
  }
}

std::vector<Tensor> record(const CustomFunction& function, TensorList inputs) {
  Ran ran{inputs};
  std::vector<uint64_t> versions;
  for (const Tensor& input : inputs) {
    ran.edges.push_back(history_of(input));
    versions.push_back(input.defined() ? input.version() : 0);
  }
  run_forward(function, ran);
  find_writes(ran, versions);
  const auto [node, first] = FunctionNode::record(function, ran);

  std::vector<Tensor> results = ran.outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor& output = ran.outputs[i];
    Edge edge = ran.varies(output) ? Edge(*node, static_cast<uint32_t>(i)) : Edge();
    if (contains(ran.written, output) && position_in(ran.outputs, output) == i) {
      note_written(output, std::move(edge));
    } else if (edge) {
      const bool shares =
          count_sharing(inputs, output) > 0 || count_sharing(ran.outputs, output) > 1;
      if (Tensor alias = adopt_result(output, std::move(edge), shares); alias.defined()) {
        results[i] = std::move(alias);
      }
    } else {
      results[i] = with_history(output, {});
    }
  }
  return results;
}

/// Under NoGrad, an alias of an input with a history is what an operator's view would be.
std::vector<Tensor> run_unrecorded(const CustomFunction& function, TensorList inputs) {
  std::vector<std::pair<Tensor, uint64_t>> watched;
  for (const Tensor& input : inputs) {
    const bool cut = thread_state.no_grad && !thread_state.excluded.has(Key::kAutograd);
    if (cut && has_history(input)) watched.emplace_back(input, input.version());
  }
  Ran ran{inputs};
  run_forward(function, ran);
  for (Tensor& output : ran.outputs) {
    const auto is_viewed = [&](const auto& each) {
      const bool written = each.first.is_same(output) && each.first.version() != each.second;
      return output.defined() && each.first.shares_storage(output) && !written;
    };
    if (std::ranges::none_of(watched, is_viewed)) continue;
    output = hidden_alias(output);
    set_history(output, {}, Seal::kViewUnderNoGrad);
  }
  return std::move(ran.outputs);
}

}  // namespace

std::vector<Tensor> CustomFunction::operator()(TensorList inputs) const try {
  if (!forward || !backward) fail("a custom function needs both forward and backward");
  if (is_grad_enabled() && std::ranges::any_of(inputs, has_history)) return record(*this, inputs);
  return run_unrecorded(*this, inputs);
} catch (Error& error) {
  error.blame(name);
  throw;
}

}  // namespace opdock
