// The elements of a case's tensors.
#pragma once

#include "cases/draft.hpp"

namespace opdock::conformance {

enum class Values : uint8_t {
  kOrdinary,
  kNegative,
  kTies,      ///< a few small whole numbers
  kTiny,      ///< ordinary ones, scaled far down
  kSpread,    ///< scaled up, so that exponentials overflow
  kShifted,   ///< a mean that dwarfs the spread
  kInfinite,  ///< a few infinities and NaNs
  kZeros,     ///< the same among many zeros, which a product must not skip
  kMasked,    ///< many of -inf, and whole rows of it
  kSweep,     ///< the dtype's whole range
  kSpecial,   ///< each pair of the numbers at which arithmetic or a conversion changes course
  // One NaN among ordinary numbers, or one true among falses.
  kLoneFirst,
  kLoneMiddle,
  kLoneLast,
};

std::string_view name(Values values);

/// Whether the tensor can hold them. Floats of any size overflow in a sum, and then its result
/// depends on the order, so they need `any_size`.
bool suits(Values values, const TensorDraft& tensor, bool any_size);

/// A contiguous tensor, whose elements convert to `target` in only one way. `ordinal` is its place
/// among the call's tensors.
Tensor draw_values(Values values, const TensorDraft& tensor, DType target, size_t ordinal,
                   Random& random);

/// Indices that are out of range, starting with those that lead the least far astray.
std::vector<int64_t> bad_indices(const TensorDraft& tensor);

}  // namespace opdock::conformance
