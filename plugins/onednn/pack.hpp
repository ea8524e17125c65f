// The SDK's element functions over Highway vectors. <opdock/plugin/element.hpp> says what they ask
// of a value type. The guard opens again for each target.
#if defined(OPDOCK_ONEDNN_PACK_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_ONEDNN_PACK_HPP
#undef OPDOCK_ONEDNN_PACK_HPP
#else
#define OPDOCK_ONEDNN_PACK_HPP
#endif

#include <hwy/highway.h>
#include <opdock/plugin/element_tables.hpp>
#include <opdock/plugin/element_traits.hpp>

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

namespace element {

using plugin::element::Format;
using plugin::element::kNormalTail;
using plugin::element::kNormalTailStep;
using plugin::element::kRounder;
using plugin::element::kSingle;
using plugin::element::Lane;
using plugin::element::Mask;

template <class T>
struct Pack {
  using Lane = T;
  using Tag = hn::ScalableTag<T>;

  HWY_INLINE explicit Pack(hn::Vec<Tag> vector) : lanes(vector) {}
  HWY_INLINE explicit Pack(T each) : lanes(hn::Set(Tag(), each)) {}

  hn::Vec<Tag> lanes;
};

template <class T>
using MaskOf = hn::Mask<hn::ScalableTag<T>>;
template <class T>
using BitsOf = Pack<hwy::MakeUnsigned<T>>;

// NOLINTBEGIN(bugprone-macro-parentheses): Result is a template
#define OPDOCK_PACK_BINARY(Result, name, implementation) \
  template <class T>                                     \
  HWY_INLINE Result<T> name(Pack<T> x, Pack<T> y) {      \
    return Result<T>(implementation(x.lanes, y.lanes));  \
  }
// NOLINTEND(bugprone-macro-parentheses)
OPDOCK_PACK_BINARY(Pack, operator+, hn::Add)
OPDOCK_PACK_BINARY(Pack, operator-, hn::Sub)
OPDOCK_PACK_BINARY(Pack, operator*, hn::Mul)
OPDOCK_PACK_BINARY(Pack, operator/, hn::Div)
OPDOCK_PACK_BINARY(Pack, operator&, hn::And)
OPDOCK_PACK_BINARY(Pack, operator^, hn::Xor)
OPDOCK_PACK_BINARY(Pack, product, hn::Mul)
OPDOCK_PACK_BINARY(Pack, copy_sign, hn::CopySign)
OPDOCK_PACK_BINARY(MaskOf, operator==, hn::Eq)
OPDOCK_PACK_BINARY(MaskOf, operator<, hn::Lt)
OPDOCK_PACK_BINARY(MaskOf, operator<=, hn::Le)
#undef OPDOCK_PACK_BINARY

/// True for NaN, which hn::Ne is not.
template <class T>
HWY_INLINE MaskOf<T> operator!=(Pack<T> x, Pack<T> y) {
  return hn::Not(x == y);
}

template <class T>
HWY_INLINE Pack<T> operator-(Pack<T> x) {
  return Pack<T>(hn::Neg(x.lanes));
}

template <class T>
HWY_INLINE Pack<T> operator<<(Pack<T> x, int count) {
  return Pack<T>(hn::ShiftLeftSame(x.lanes, count));
}

template <class T>
HWY_INLINE Pack<T> operator>>(Pack<T> x, int count) {
  return Pack<T>(hn::ShiftRightSame(x.lanes, count));
}

template <class T>
HWY_INLINE Pack<T> mul_add(Pack<T> x, Pack<T> y, Pack<T> z) {
  return Pack<T>(hn::MulAdd(x.lanes, y.lanes, z.lanes));
}

template <class T>
HWY_INLINE Pack<T> neg_mul_add(Pack<T> x, Pack<T> y, Pack<T> z) {
  return Pack<T>(hn::NegMulAdd(x.lanes, y.lanes, z.lanes));
}

template <class T>
HWY_INLINE Pack<T> magnitude(Pack<T> x) {
  return Pack<T>(hn::Abs(x.lanes));
}

/// With no instruction for it, Highway loses the sign of a zero.
template <class T>
HWY_INLINE Pack<T> round_down(Pack<T> x) {
  return Pack<T>(hn::CopySign(hn::Floor(x.lanes), x.lanes));
}

template <class T>
HWY_INLINE Pack<T> sqrt(Pack<T> x) {
  return Pack<T>(hn::Sqrt(x.lanes));
}

template <class T>
HWY_INLINE Pack<T> select(MaskOf<T> mask, Pack<T> yes, Pack<T> no) {
  return Pack<T>(hn::IfThenElse(mask, yes.lanes, no.lanes));
}

// x86's minimum and maximum give their second operand on a tie or a NaN. Others' do not.
template <class T>
HWY_INLINE Pack<T> at_least(Pack<T> x, Pack<T> bound) {
  return HWY_ARCH_X86 ? Pack<T>(hn::Max(bound.lanes, x.lanes)) : select(x < bound, bound, x);
}

template <class T>
HWY_INLINE Pack<T> at_most(Pack<T> x, Pack<T> bound) {
  return HWY_ARCH_X86 ? Pack<T>(hn::Min(bound.lanes, x.lanes)) : select(bound < x, bound, x);
}

template <class T>
HWY_INLINE bool any_above(Pack<T> x, Pack<T> bound) {
  return !hn::AllFalse(hn::ScalableTag<T>(), bound < x);
}

template <class T>
HWY_INLINE BitsOf<T> to_bits(Pack<T> x) {
  return BitsOf<T>(hn::BitCast(typename BitsOf<T>::Tag(), x.lanes));
}

template <class T>
HWY_INLINE Pack<hwy::MakeFloat<T>> from_bits(Pack<T> bits) {
  using Result = Pack<hwy::MakeFloat<T>>;
  return Result(hn::BitCast(typename Result::Tag(), bits.lanes));
}

template <class T>
HWY_INLINE Pack<T> product_error(Pack<T> x, Pack<T> y) {
#if HWY_NATIVE_FMA
  return Pack<T>(hn::MulSub(x.lanes, y.lanes, (x * y).lanes));
#else
  // Dekker's product, from halves of each factor whose products are exact.
  const auto upper_half = [](Pack<T> whole) {
    const Pack<T> spread = whole * Pack<T>(kSingle<T> ? 0x1p12 + 1 : 0x1p27 + 1);
    return spread - (spread - whole);
  };
  const Pack<T> x1 = upper_half(x);
  const Pack<T> y1 = upper_half(y);
  return x1 * y1 - x * y + x1 * (y - y1) + (x - x1) * y1 + (x - x1) * (y - y1);
#endif
}

template <class T>
HWY_INLINE Pack<T> scale(Pack<T> x, Pack<T> n) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Pack<T>(hn::MulByFloorPow2(x.lanes, n.lanes));
#else
  // 2^n may be out of range, and its two halves are not.
  const Pack<T> biased(kRounder<T> + Format<T>::kBias);
  const Pack<T> first = mul_add(n, Pack<T>(0.5), biased);
  const Pack<T> second = n - (first - biased) + biased;
  return x * from_bits(to_bits(first) << Format<T>::kFractionBits) *
         from_bits(to_bits(second) << Format<T>::kFractionBits);
#endif
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
// Highway's own lookup wants the index's upper bits cleared, and the instruction ignores them.
HWY_INLINE Pack<float> pick(const float (&table)[32], Pack<float> rounded) {
  return Pack<float>(hn::Vec512<float>{_mm512_permutex2var_ps(
      _mm512_load_ps(table), to_bits(rounded).lanes.raw, _mm512_load_ps(table + 16))});
}
#endif

template <class T, class F>
HWY_NOINLINE Pack<T> each_lane(Pack<T> x, F f) {
  const hn::ScalableTag<T> d;
  T lanes[hn::MaxLanes(d)];
  hn::StoreU(x.lanes, d, lanes);
  for (T& lane : lanes) lane = f(lane);
  return Pack<T>(hn::LoadU(d, lanes));
}

template <class T, class F>
HWY_NOINLINE Pack<T> each_lane(Pack<T> x, Pack<T> y, F f) {
  const hn::ScalableTag<T> d;
  T lanes[hn::MaxLanes(d)];
  T others[hn::MaxLanes(d)];
  hn::StoreU(x.lanes, d, lanes);
  hn::StoreU(y.lanes, d, others);
  for (size_t i = 0; i < hn::MaxLanes(d); ++i) lanes[i] = f(lanes[i], others[i]);
  return Pack<T>(hn::LoadU(d, lanes));
}

// A function is compiled for the target in force where it is defined, so each target reads these.
#include <opdock/plugin/element_math.inc>
#include <opdock/plugin/element_operators.inc>

}  // namespace element
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
