// Runs a contiguous inner loop over tensors with any strides.
#pragma once

#include <opdock/plugin/walk.hpp>

#include "backend.hpp"

namespace opdock::onednn {

inline constexpr int kMaxOperands = plugin::Walk::kMaxOperands;

/// Rows of contiguous elements. Operand 0 is the output, and may be exactly one of the inputs.
struct Tile {
  int64_t rows;
  int64_t count;      ///< elements in a row
  uint32_t repeated;  ///< bit k is set if input k has one element for each whole row
  uint32_t wide;  ///< bit k is set if input k is one float32, where the loop expects a half type
  char* data[kMaxOperands];
  int64_t row_steps[kMaxOperands];  ///< in bytes; unset if there is one row
};

/// `attributes` are the operator's arguments after its tensors.
using Loop = void (*)(const Tile& tile, const OpdockScalar* attributes);

struct Elementwise {
  Loop loop;
  const OpdockScalar* attributes;
  int64_t grain;      ///< from grain.hpp
  bool copies;        ///< the loop changes no bit, so that gathering its input does all the work
  uint32_t wide = 0;  ///< as in Tile
};

/// Covers the operands, of which the output comes first, with tiles. Those whose rows are not
/// contiguous go through small buffers.
void run_tiles(const plugin::Call& call, const Elementwise& work, plugin::Ints sizes,
               const plugin::Walk::Operand* operands, int count);

namespace detail {

inline bool is_one_element(plugin::In tensor) {
  int64_t moves = 0;
  for (const int64_t stride : tensor.strides()) moves |= stride;
  return moves == 0;
}

/// Describes contiguous tensors and single numbers as one row.
template <size_t N>
[[gnu::always_inline]] inline bool fit_row(Tile& tile, const plugin::In (&tensors)[N]) {
  tile.rows = 1;
  tile.count = tensors[0].numel();
  tile.repeated = 0;
#pragma GCC unroll 4
  for (size_t k = 0; k < N; ++k) {
    if (tensors[k].is_contiguous()) [[likely]] {
      continue;
    }
    if (k == 0 || !is_one_element(tensors[k])) return false;
    tile.repeated |= 1U << k;
  }
  return true;
}

/// Describes matrices whose rows are contiguous or repeat one element.
template <size_t N>
[[gnu::always_inline]] inline bool fit_matrix(Tile& tile, const plugin::In (&tensors)[N]) {
  if (tensors[0].dim() != 2 || tensors[0].stride(1) != 1) return false;
  tile.rows = tensors[0].size(0);
  tile.count = tensors[0].size(1);
  tile.repeated = 0;
#pragma GCC unroll 4
  for (size_t k = 0; k < N; ++k) {
    if (tensors[k].stride(1) > 1) return false;
    tile.repeated |= static_cast<uint32_t>(1 - tensors[k].stride(1)) << k;
    tile.row_steps[k] = tensors[k].stride(0) * element_size(tensors[k].dtype());
  }
  return true;
}

template <class... Tensors>
[[gnu::noinline]] void run_tiles_of(const plugin::Call& call, const Elementwise& work,
                                    plugin::In out, Tensors... inputs) {
  const plugin::Walk::Operand operands[] = {out, inputs...};
  run_tiles(call, work, out.sizes(), operands, 1 + sizeof...(inputs));
}

}  // namespace detail

/// The same for tensors. A call that is one tile, and too small for threads, costs no set-up.
template <class... Inputs>
[[gnu::always_inline]] inline void run_elementwise(const plugin::Call& call, Elementwise work,
                                                   plugin::In out, Inputs... inputs) {
  const plugin::In tensors[] = {out, inputs...};
  Tile tile;
  if (out.numel() < work.grain / 4 &&
      (detail::fit_row(tile, tensors) || detail::fit_matrix(tile, tensors))) [[likely]] {
#pragma GCC unroll 4
    for (size_t k = 0; k <= sizeof...(inputs); ++k) {
      tile.data[k] = const_cast<char*>(tensors[k].template data<char>());
    }
    tile.wide = work.wide;
    work.loop(tile, work.attributes);
  } else {
    detail::run_tiles_of(call, Elementwise(work), out, inputs...);
  }
}

}  // namespace opdock::onednn
