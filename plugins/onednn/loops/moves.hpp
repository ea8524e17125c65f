// Moves elements between two layouts, with no change of dtype.
#pragma once

#include <cstdint>

#include "backend.hpp"

namespace opdock::onednn {

/// The size of a buffer that strided elements pass through. Several fit in a first-level cache.
inline constexpr int64_t kStageBytes = 16 << 10;

/// A matrix in memory. Steps are in bytes.
struct Plane {
  char* data;
  int64_t row_step;
  int64_t step;
};

/// Copies `rows` rows of `count` elements. The planes do not overlap.
using Move = void (*)(Plane to, Plane from, int64_t rows, int64_t count);

Move mover(Isa isa, int64_t element_size);

}  // namespace opdock::onednn
