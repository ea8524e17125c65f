#pragma once

#include <opdock/safetensors.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace opdock {

namespace ir {
class Graph;
struct Node;
}  // namespace ir

/// An input or an output of a model.
struct Port {
  std::string name;
  DType dtype;
  std::vector<int64_t> sizes;
  /// Whether a run may write to this input.
  bool written = false;
};

/// A program from torch.export.save. It runs on the device that was the default when it was
/// loaded, with the backends that are current where `run` is called. Any number of threads may run
/// it; if it has state, they take turns.
class OPDOCK_API Model {
 public:
  /// The weights are mapped, so the file must not be overwritten in place while they are in use.
  /// `program` chooses among several in one file. Throws, naming all that the model needs and
  /// Opdock lacks.
  static Model load(const std::filesystem::path& file, std::string_view program = {});

  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  std::span<const Port> inputs() const;
  /// A number is a tensor with no dimensions, and None is left out.
  std::span<const Port> outputs() const;
  /// Whether a run may write to the model's buffers. Each loaded model has its own.
  bool has_state() const;
  Device device() const;
  const ir::Graph& graph() const;

  /// Takes and returns tensors in the order of `inputs()` and `outputs()`, with any strides. As in
  /// PyTorch, an output may share memory with an input, a weight or another output. `observer` is
  /// told of each node of the graph just before it runs. An input that is not on `device()` is
  /// copied there, and back if the run writes to it. The outputs stay there.
  std::vector<Tensor> run(TensorList inputs,
                          const std::function<void(const ir::Node&)>& observer = {}) const;

  /// The same, by name.
  NamedTensors run_named(const NamedTensors& inputs) const;

  /// The tensors in the order of `inputs()`. Throws for a name that is missing or unknown.
  std::vector<Tensor> arrange(const NamedTensors& inputs) const;

 private:
  struct State;
  explicit Model(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Host inputs that the model accepts, from the generator that `manual_seed` starts. Floats are
/// normal. Integers stay within the tables that they index, and are otherwise 0 or 1, as masks are.
OPDOCK_API std::vector<Tensor> random_inputs(const Model& model);

}  // namespace opdock
