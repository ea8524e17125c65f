// Recording the calls that a function makes as a graph.
#pragma once

#include <opdock/decomposition_table.hpp>
#include <opdock/ir/interpreter.hpp>
#include <opdock/ir/printer.hpp>
#include <opdock/shape_env.hpp>

#include <functional>
#include <type_traits>

namespace opdock {

/// What a traced function computes on. Where it meets fakes already, as inside a fake trace, kReal
/// acts as kFake, and sizes that are symbolic stay so.
enum class TraceKind : uint8_t {
  kReal,      ///< the inputs themselves, so that it runs as it does with no trace
  kFake,      ///< fakes with the inputs' sizes
  kSymbolic,  ///< fakes whose sizes are symbols
};

/// One dimension of an input of a symbolic trace. Dimensions with one name share a symbol, and one
/// with no name keeps the example's size.
struct TraceDim {
  std::string name = {};
  SizeRange range = {.least = 1};

  TraceDim() = default;
  TraceDim(const char* symbol, SizeRange bounds = {.least = 1}) : name(symbol), range(bounds) {}
};

struct TraceOptions {
  TraceKind kind = TraceKind::kReal;
  /// Hides the function from the traces, modes and watchers around it. It also leaves no mark on
  /// its inputs, on captured tensors or on the random numbers.
  bool isolated = false;
  DecompositionTable decompositions = {};
  /// Of the first inputs. The others are x0, x1 and so on, by position.
  std::vector<std::string> names = {};
  /// For kSymbolic, the first dimensions of the first inputs. All others are then fixed. If it is
  /// empty, each dimension of each input has a symbol of its own.
  std::vector<std::vector<TraceDim>> dims = {};
};

using TracedFunction = std::function<std::vector<Tensor>(TensorList inputs)>;

/// Calls `function` once, on stand-ins for `inputs`, and returns the calls that got past autograd,
/// the modes and the subclasses. An input or an output of a subclass gives the graph one for each
/// of its leaves. ir::Interpreter replays the graph.
OPDOCK_API ir::Graph trace(const TracedFunction& function, TensorList inputs,
                           const TraceOptions& options = {});

/// For a function that returns one tensor.
template <class Function>
  requires std::is_convertible_v<std::invoke_result_t<Function&, TensorList>, Tensor>
ir::Graph trace(Function&& function, TensorList inputs, const TraceOptions& options = {}) {
  return trace([&](TensorList given) { return std::vector<Tensor>{function(given)}; }, inputs,
               options);
}

/// An isolated trace of `function` on inputs such as `graph` takes: with their names, symbols and
/// layouts. Gradients are not recorded in it. To transform a graph, replay it in `function`.
OPDOCK_API ir::Graph trace_like(const ir::Graph& graph, const TracedFunction& function,
                                const DecompositionTable& decompositions = {});

/// The same program with these decompositions applied. It keeps its symbolic sizes and guards.
OPDOCK_API ir::Graph retrace(const ir::Graph& graph, const DecompositionTable& decompositions);

}  // namespace opdock
