#include "tiles.hpp"

#include <opdock/device.hpp>
#include <opdock/shape/spec.hpp>

#include <algorithm>

namespace opdock::decompose {

std::vector<Tile> tiles_of(SymInt count, SymInt bytes_each) {
  if (count.is_symbolic() || bytes_each.is_symbolic() || bytes_each == 0) return {{0, count, true}};
  const int64_t most = std::max<int64_t>(scratch_budget() / bytes_each.bits(), 1);
  if (count <= most) return {{0, count, true}};
  std::vector<Tile> tiles;
  for (int64_t begin = 0; begin < count.bits(); begin += most) {
    tiles.push_back({begin, std::min(most, count.bits() - begin), false});
  }
  return tiles;
}

Tensor joined(const std::vector<Tile>& tiles, int64_t dim,
              const std::function<Tensor(const Tile&)>& part) {
  if (tiles[0].is_whole) return part(tiles[0]);
  Tensor whole;
  for (const Tile& tile : tiles) {
    const Tensor own = part(tile);
    if (!whole.defined()) {
      SymDims sizes(own.sym_sizes());
      sizes[shape::wrap_dim(dim, own.dim())] = tiles.back().begin + tiles.back().size;
      whole = empty(sizes, own.dtype());
    }
    copy_(tile.of(whole, dim), own);
  }
  return whole;
}

}  // namespace opdock::decompose
