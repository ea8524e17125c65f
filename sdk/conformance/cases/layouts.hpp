// Ways for a tensor's elements to lie in memory.
#pragma once

#include <opdock/list.hpp>

#include "cases/random.hpp"

namespace opdock::conformance {

enum class Arrangement : uint8_t {
  kDense,
  kOffset,        ///< dense, from 1 to 15 elements past an aligned address
  kTransposed,    ///< the last two dimensions swap
  kPermuted,      ///< the dimensions lie in any order
  kStepped,       ///< every other element
  kSliced,        ///< dense rows, with gaps that keep any two dimensions from merging
  kChannelsLast,  ///< dimension 1 lies innermost
  kChannelSlice,  ///< some of the channels of such a tensor
  kExpanded,      ///< some strides are 0
  kUniform,       ///< all strides are 0
  kFar,           ///< an offset passes 2^32 elements
  kMixed,         ///< any of these that can be written to, but for kFar
};

std::string_view name(Arrangement arrangement);

/// Whether it differs from kDense for these sizes.
bool suits(Arrangement arrangement, IntList sizes);

struct Geometry {
  Dims strides;
  int64_t offset = 0;
  /// A dimension whose steps are too long for the memory between them to be touched.
  std::optional<size_t> far = {};
};

/// Dense if the arrangement does not suit the sizes. kOffset counts in steps of `alignment`
/// elements, if that is more than 0, so that a device which declares one sees offsets too.
Geometry lay_out(Arrangement arrangement, IntList sizes, Random& random, int64_t alignment = 0);

}  // namespace opdock::conformance
