#pragma once

#include <opdock/ir/graph.hpp>

#include <filesystem>
#include <map>

namespace opdock::pt2 {

struct Imported {
  /// Its inputs and outputs are the user's tensors. Weights are constants, frozen unless a node may
  /// write to them, and every mutation is a node.
  ir::Graph graph;
  std::vector<std::string> output_names;
  /// The inputs that were no tensors, whose values the export baked in.
  std::map<std::string, Value> fixed_inputs;
};

/// The messages of its errors leave the path to the caller.
Imported import_program(const std::filesystem::path& file, std::string_view program);

}  // namespace opdock::pt2
