// Splitting a decomposition's work, so that its temporaries fit the scratch budget.
#pragma once

#include <opdock/ops.hpp>

#include <functional>

namespace opdock::decompose {

struct Tile {
  SymInt begin;
  SymInt size;
  bool is_whole;

  /// This tile's part of a tensor that has one slice along `dim` for each item.
  Tensor of(const Tensor& tensor, int64_t dim) const {
    return is_whole ? tensor : slice(tensor, dim, begin, begin + size);
  }
};

/// At least one tile, together covering `count` items that need `bytes_each` of scratch. Symbolic
/// sizes give a single one, since the number of calls must not depend on them.
std::vector<Tile> tiles_of(SymInt count, SymInt bytes_each);

/// What `part` gives for each tile, joined along `dim`.
Tensor joined(const std::vector<Tile>& tiles, int64_t dim,
              const std::function<Tensor(const Tile&)>& part);

}  // namespace opdock::decompose
