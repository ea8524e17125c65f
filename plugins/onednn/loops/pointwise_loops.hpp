// Makes a Loop of each pointwise operator's element function. The guard opens again for each
// target.
#if defined(OPDOCK_ONEDNN_POINTWISE_LOOPS_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_ONEDNN_POINTWISE_LOOPS_HPP
#undef OPDOCK_ONEDNN_POINTWISE_LOOPS_HPP
#else
#define OPDOCK_ONEDNN_POINTWISE_LOOPS_HPP
#endif

#include <opdock/plugin/operators.hpp>

#include <tuple>

#include "loops/pointwise.hpp"
#include "loops/tile_loop.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {

/// The element functions as types. Each can be asked whether it takes certain arguments.
namespace functions {
#define OPDOCK_POINTWISE(op, name, ...)                                           \
  struct name##_function {                                                        \
    template <class... Args>                                                      \
    static HWY_INLINE auto of(Args... args) -> decltype(element::name(args...)) { \
      return element::name(args...);                                              \
    }                                                                             \
  };
#include <opdock/plugin/pointwise.inc>
#undef OPDOCK_POINTWISE
}  // namespace functions

template <class T, size_t>
using Repeat = T;

template <class D, class Bytes>
HWY_INLINE hn::Mask<D> mask_of_bytes(D d, Bytes bytes) {
  const hn::DFromV<Bytes> narrow_tag;
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return hn::RebindMask(d, hn::Ne(bytes, hn::Zero(narrow_tag)));
  } else {
    return hn::PromoteMaskTo(d, narrow_tag, hn::Ne(bytes, hn::Zero(narrow_tag)));
  }
}

/// The loop of the element function F over tensors of type T. `I` counts the inputs after the
/// first.
template <class F, class T, size_t... I, class... Attributes>
HWY_INLINE void apply(const Tile& tile, std::index_sequence<I...> /*inputs*/,
                      Attributes... attributes) {
  using V = element::Pack<Compute<T>>;
  using D = typename V::Tag;
  const V any(0);
  if constexpr (!requires { F::of(any, (static_cast<void>(I), any)..., attributes...); }) {
    loop_over<T, uint8_t, Repeat<T, I>...>(
        tile, [&](auto condition, auto... x) OPDOCK_VECTOR_LAMBDA {
          return F::of(mask_of_bytes(D(), condition), V(x)..., attributes...).lanes;
        });
  } else if constexpr (std::is_same_v<V, decltype(F::of(any, (static_cast<void>(I), any)...,
                                                        attributes...))>) {
    loop_over<T, T, Repeat<T, I>...>(
        tile, [&](auto... x) OPDOCK_VECTOR_LAMBDA { return F::of(V(x)..., attributes...).lanes; });
  } else {
    loop_over<uint8_t, T, Repeat<T, I>...>(tile, [&](auto... x) OPDOCK_VECTOR_LAMBDA {
      return bytes_of_mask(D(), F::of(V(x)..., attributes...));
    });
  }
}

/// A Scalar comes to an element function as a value, and a choice as its index.
template <class T, class Arg>
HWY_INLINE auto attribute(plugin::Scalar given) {
  if constexpr (std::is_same_v<Arg, plugin::Scalar>) {
    return element::Pack<Compute<T>>(given.as<std::conditional_t<kIsHalf<T>, float, T>>());
  } else {
    return given.as<Arg>();
  }
}

template <class F, class T, size_t kInputs, class Args, size_t... A>
void pointwise_loop(const Tile& tile, [[maybe_unused]] const OpdockScalar* attributes) {
  apply<F, T>(tile, std::make_index_sequence<kInputs - 1>(),
              attribute<T, std::tuple_element_t<kInputs + A, Args>>(attributes[A])...);
}

template <class F, class T, size_t kInputs, class... Args, size_t... A>
constexpr Loop loop_for(const plugin::Op<Args...>& /*op*/,
                        std::index_sequence<A...> /*attributes*/) {
  return &pointwise_loop<F, T, kInputs, std::tuple<Args...>, A...>;
}

template <const auto& kOp, class F, class T>
HWY_INLINE void find_loop(ByDType<Loop>& loops) {
  if constexpr (kOp.dtypes.contains(dtype_of<T>())) {
    loops[dtype_of<T>()] =
        loop_for<F, T, count_inputs(kOp)>(kOp, std::make_index_sequence<count_attributes(kOp)>());
  }
}

/// Sets every operator's loops for those of the types T that it is defined for.
template <class... T>
void find_loops(ByDType<Loop>* table) {
  using namespace plugin;
#define OPDOCK_POINTWISE(op, name, ...)                        \
  (find_loop<op, functions::name##_function, T>(*table), ...); \
  ++table;
#include <opdock/plugin/pointwise.inc>  // NOLINT(readability-duplicate-include)
#undef OPDOCK_POINTWISE
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
