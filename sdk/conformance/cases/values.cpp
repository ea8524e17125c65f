// Only exactly rounded arithmetic is used here, so that every machine draws the same numbers.
#include "cases/values.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "elements.hpp"

namespace opdock::conformance {
namespace {

using enum Values;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// Rounding its bits as those of a number carries into the sign.
const double kFullNan = std::bit_cast<double>(std::numeric_limits<int64_t>::max());

std::vector<Scalar> special_numbers(DType dtype) {
  std::vector<Scalar> numbers;
  if (!is_floating(dtype)) {
    for (const unsigned bits : {0U, 1U, 7U, 8U, 15U, 24U, 31U, 32U, 53U, 63U}) {
      for (const uint64_t step : {uint64_t{0}, uint64_t{1}, ~uint64_t{0}}) {
        const uint64_t number = (uint64_t{1} << bits) + step;
        numbers.insert(numbers.end(), {number, -number});
      }
    }
    return numbers;
  }
  const Format format = Format::of(dtype);
  for (const double number :
       {0.0, kInfinity, kNan, format.most(), format.least_normal(), format.spacing(0),
        // Corners of activations, and where exp overflows or underflows.
        1e-20, 0.5, 1.0, 1 + format.epsilon(), 1.5, 3.0, 6.0, 20.0, 88.5, 89.0, 104.0, 710.0,
        // Hard to reduce by pi.
        1.5707963267948966, 252.898208618164, 1e10, 1e30,
        // Ties and limits in conversions.
        1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-24, 1 + 0x3p-24, 0x3p-25,
        65519.0, 65520.0, 0x1p62, kFullNan}) {
    numbers.insert(numbers.end(), {number, -number});
  }
  return numbers;
}

class Source {
 public:
  Source(Values values, const TensorDraft& tensor, int64_t count, size_t ordinal, Random& random)
      : values_(values),
        tensor_(tensor),
        format_(Format::of(tensor.dtype)),
        count_(count),
        row_(tensor.sizes.empty() ? 1 : tensor.sizes.list().back()),
        ordinal_(static_cast<int64_t>(ordinal)),
        random_(random),
        specials_(values == kSpecial ? special_numbers(tensor.dtype) : std::vector<Scalar>()) {
    // Long rows of bools tell reductions apart only if some have no true at all.
    rarity_ = random.one_in(2) || values == kTies ? 2 : std::max<int64_t>(row_, 2);
    first_row_masked_ = random.one_in(2);
    if (tensor.role == Role::kDistinctIndex) {
      places_.resize(static_cast<size_t>(std::max<int64_t>(tensor.limit, 1)));
      std::iota(places_.begin(), places_.end(), 0);
      random.shuffle(places_);
    }
  }

  Scalar at(int64_t i) {
    if (tensor_.role == Role::kDistinctIndex) return distinct_index(i);
    if (tensor_.holds_indices()) {
      // Chance would hardly reach the end of a long dimension, where a narrow index wraps.
      if (tensor_.limit > 255 && i == count_ - 1) return tensor_.limit - 1;
      return random_.in({tensor_.role == Role::kIndex ? 0 : -tensor_.limit, tensor_.limit - 1});
    }
    if (tensor_.dtype == kBool) return values_ >= kLoneFirst ? is_lone(i) : random_.one_in(rarity_);
    if (values_ == kSpecial) {
      const int64_t count = std::ssize(specials_);
      return specials_[static_cast<size_t>((i + (ordinal_ * (i / count))) % count)];
    }
    if (!is_floating(tensor_.dtype)) return integer();
    if (tensor_.role == Role::kMask) return mask(i);
    return tensor_.role == Role::kPositive ? std::abs(real(i)) : real(i);
  }

 private:
  /// A Latin square: a step along any one dimension is a step through the shuffled places.
  int64_t distinct_index(int64_t i) const {
    int64_t steps = 0;
    for (size_t d = tensor_.sizes.size(); d-- > 0; i /= tensor_.sizes[d]) {
      steps += i % tensor_.sizes[d];
    }
    return places_[static_cast<size_t>(steps) % places_.size()];
  }

  bool is_lone(int64_t i) const {
    if (values_ == kLoneMiddle) return i == count_ / 2;
    return i == (values_ == kLoneFirst ? 0 : count_ - 1);
  }

  bool in_masked_row(int64_t i) const { return i / row_ % 3 == (first_row_masked_ ? 0 : 1); }

  int64_t integer() {
    if (values_ == kNegative) return random_.in({-100, -1});
    if (values_ == kTies) return random_.in({-1, 2});
    if (values_ != kSweep) return random_.in({-20, 20});
    const int64_t dropped = random_.in({64 - (8 * element_size(tensor_.dtype)), 63});
    return static_cast<int64_t>(random_.bits()) >> dropped;
  }

  double real(int64_t i) {
    const double ordinary = 4 * random_.unit();
    switch (values_) {
      case kNegative:
        return -0.25 - std::abs(ordinary);
      case kTies:
        return std::floor(ordinary / 2) + 1;
      case kTiny:
        return std::ldexp(ordinary, std::max(format_.least_exponent + 6, -40));
      case kSpread:
        return 64 * ordinary;
      case kShifted:
        return std::ldexp(1, (format_.digits / 2) + 1) + ordinary;
      case kInfinite:
        return rarely_not_finite(ordinary);
      case kZeros:
        return rarely_not_finite(random_.one_in(2) ? 0 : ordinary);
      case kMasked:
        return in_masked_row(i) || random_.one_in(2) ? -kInfinity : ordinary;
      case kSweep:
        return anywhere();
      default:
        return values_ >= kLoneFirst && is_lone(i) ? kNan : ordinary;
    }
  }

  double rarely_not_finite(double usual) {
    if (!random_.one_in(std::max<int64_t>(count_ / 4, 3))) return usual;
    return random_.pick(std::array{kInfinity, kInfinity, -kInfinity, -kInfinity, kNan});
  }

  double anywhere() {
    const double unit = random_.unit();
    const auto scaled = [&](Range exponents) {
      return std::ldexp(unit, static_cast<int>(random_.in(exponents)));
    };
    switch (random_.below(5)) {
      case 0:
        return 12 * unit;
      case 1:
        return 0.875 * format_.most_exponent * unit;  // past both ends of exp's range
      case 2:
        return scaled({format_.least_exponent - format_.digits, format_.most_exponent});
      case 3:
        return scaled({-24, 24});
      default:
        return 1 + scaled({-format_.digits, 0});
    }
  }

  /// Models mask with -inf or with the least finite number. That absorbs any score, except in
  /// float16, where it would only cost the sum its digits.
  double mask(int64_t i) {
    const double number = 4 * random_.unit();
    const bool finite = tensor_.dtype != kFloat16 && i / row_ % 2 == 1;
    if (!in_masked_row(i) && !random_.one_in(3)) return number;
    return finite ? -format_.most() : -kInfinity;
  }

  Values values_;
  const TensorDraft& tensor_;
  Format format_;
  int64_t count_;
  int64_t row_;
  int64_t ordinal_;
  Random& random_;
  std::vector<Scalar> specials_;
  std::vector<int64_t> places_;
  int64_t rarity_;
  bool first_row_masked_;
};

/// A float outside an integer dtype has no defined conversion, and a number that float32 cannot
/// hold has two to a half type.
Scalar unambiguous(Scalar number, DType target) {
  if (is_half(target)) {
    if (number.is_floating()) return static_cast<float>(number.to_double());
    const int64_t whole = number.to_int();
    const auto width = std::bit_width(static_cast<uint64_t>(whole < 0 ? ~whole : whole));
    const int dropped = std::max(static_cast<int>(width) - 24, 0);
    return whole >> dropped << dropped;
  }
  if (!number.is_floating() || category(target) != Category::kIntegral) return number;
  const int bits = to_dlpack(target).bits;
  const double end = std::ldexp(1, target == kUInt8 ? bits : bits - 1);
  const double value = target == kUInt8 ? std::abs(number.to_double()) : number.to_double();
  return std::abs(value) < end ? value : 1.5;
}

}  // namespace

std::string_view name(Values values) {
  constexpr std::string_view kNames[] = {
      "ordinary", "negative", "ties",  "tiny",    "spread",     "shifted",     "infinite",
      "zeros",    "masked",   "sweep", "special", "lone-first", "lone-middle", "lone-last"};
  return kNames[static_cast<size_t>(values)];
}

bool suits(Values values, const TensorDraft& tensor, bool any_size) {
  if (values == kOrdinary) return true;
  if (tensor.holds_indices() || tensor.role == Role::kMask) return false;
  if (tensor.dtype == kBool) return values == kTies || values >= kLoneFirst;
  const bool extreme = values == kSweep || values == kSpecial;
  if (!is_floating(tensor.dtype)) return values <= kTies || extreme;
  return values <= kShifted || (tensor.role == Role::kAny && (any_size || !extreme));
}

Tensor draw_values(Values values, const TensorDraft& tensor, DType target, size_t ordinal,
                   Random& random) {
  Tensor result = allocate_tensor(tensor.sizes, tensor.dtype);
  Source source(values, tensor, result.numel(), ordinal, random);
  auto* at = static_cast<std::byte*>(result.mutable_data());
  for (int64_t i = 0; i < result.numel(); ++i, at += element_size(tensor.dtype)) {
    source.at(i).store(at, tensor.dtype);
    if (tensor.dtype != target && tensor.role == Role::kAny) {
      unambiguous(Scalar::load(at, tensor.dtype), target).store(at, tensor.dtype);
    }
  }
  return result;
}

std::vector<int64_t> bad_indices(const TensorDraft& tensor) {
  const int64_t before = tensor.role == Role::kSignedIndex ? -tensor.limit - 1 : -1;
  return {tensor.limit, before, int64_t{1} << 32U, std::numeric_limits<int64_t>::min()};
}

}  // namespace opdock::conformance
