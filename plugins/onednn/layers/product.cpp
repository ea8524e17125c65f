// `right` is taken a panel at a time, a few vectors wide and shallow enough to stay in the first
// cache. A tile of the result stays in registers while it runs down the panel.
#include "product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/product.cpp"
#include <hwy/foreach_target.h>

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

constexpr int64_t kPanelDepth = 128;
/// Six rows of this many vectors fill the registers. Integer products are bound by the multiplier.
template <class T>
constexpr int kPanelVectors = std::is_integral_v<T> ? 1 : HWY_REGISTERS / 8;
/// With more rows than this, a panel is read often enough to be worth aligning.
constexpr int64_t kMostRowsUnpacked = 24;

template <int Rows, int Vectors, class D, class T>
HWY_INLINE void tile(D d, const Product<T>& p, int64_t row) {
  constexpr int64_t kLast = (Vectors - 1) * kLanes<D>;
  const int64_t tail = p.columns - kLast;
  hn::Vec<D> sums[Rows][Vectors];
  unrolled<Rows * Vectors>([&](int i) HWY_ATTR { sums[i / Vectors][i % Vectors] = hn::Zero(d); });

  const T* left = p.left.at(row, 0);
  const T* right = p.right.data;
  for (int64_t k = p.depth; k > 0; --k, left += p.left.column_step, right += p.right.row_step) {
    hn::Vec<D> across[Vectors];
    unrolled<Vectors>([&](int v) HWY_ATTR {
      const bool whole = v < Vectors - 1 || HWY_MEM_OPS_MIGHT_FAULT;
      across[v] = whole ? load(d, right + v * kLanes<D>) : load(d, right + kLast, tail);
    });
    unrolled<Rows>([&](int r) HWY_ATTR {
      const auto factor = hn::Set(d, left[r * p.left.row_step]);
      unrolled<Vectors>([&](int v)
                            HWY_ATTR { sums[r][v] = hn::MulAdd(factor, across[v], sums[r][v]); });
    });
  }

  const auto each_sum = [&](const auto& body) HWY_ATTR {
    unrolled<Rows>([&](int r) HWY_ATTR {
      unrolled<Vectors>([&](int v) HWY_ATTR {
        if (v < Vectors - 1 || (HWY_MEM_OPS_MIGHT_FAULT && tail == kLanes<D>)) {
          body(sums[r][v], r, v * kLanes<D>, Whole());
        } else {
          body(sums[r][v], r, kLast, tail);
        }
      });
    });
  };
  // Copies, because the compiler cannot tell that the stores leave `p` alone.
  const auto alpha = hn::Set(d, p.alpha);
  const auto beta = hn::Set(d, p.beta);
  const Matrix<const T> addend = p.addend;
  const Matrix<T> out = p.out;
  if (p.alpha != 1) {
    each_sum([&](auto& sum, int, int64_t, auto) HWY_ATTR { sum = hn::Mul(sum, alpha); });
  }
  if (addend.data != nullptr && addend.column_step == 0) {
    each_sum([&](auto& sum, int r, int64_t, auto)
                 HWY_ATTR { sum = hn::MulAdd(beta, hn::Set(d, *addend.at(row + r, 0)), sum); });
  } else if (addend.data != nullptr) {
    each_sum([&](auto& sum, int r, int64_t column, auto count) HWY_ATTR {
      sum = hn::MulAdd(beta, load(d, addend.at(row + r, 0) + column, count), sum);
    });
  }
  each_sum([&](auto& sum, int r, int64_t column, auto count)
               HWY_ATTR { store(d, sum, out.at(row + r, 0) + column, count); });
}

/// A product whose `right` is one panel. Where partial loads are slow, it holds whole vectors.
template <int Vectors, class D, class T>
HWY_NOINLINE HWY_FLATTEN void multiply_panel(D d, const Product<T>& p) {
  constexpr int kRows = Vectors == 1 ? 8 : 6;
  int64_t row = 0;
  // Two tiles of four rows beat one of six and two single rows.
  for (; row + kRows <= p.rows && (kRows == 8 || p.rows - row != 8); row += kRows) {
    tile<kRows, Vectors>(d, p, row);
  }
  for (; row + 4 <= p.rows; row += 4) tile<4, Vectors>(d, p, row);
  for (; row < p.rows; ++row) tile<1, Vectors>(d, p, row);
}

template <int Vectors, class D, class T>
HWY_INLINE void multiply_narrowest_panel(D d, const Product<T>& p) {
  if constexpr (Vectors > 1) {
    if (p.columns <= (Vectors - 1) * kLanes<D>) {
      multiply_narrowest_panel<Vectors - 1>(d, p);
      return;
    }
  }
  multiply_panel<Vectors>(d, p);
}

/// Each 16 bytes of the result come from `start(lane)`, where `lane` is the first that they fill.
template <class D, class Start>
HWY_INLINE hn::Vec<D> load_blocks(D d, int64_t lane, const Start& start) {
  if constexpr (d.MaxBytes() <= 16) {
    return hn::LoadU(d, start(lane));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, lane + kLanes<D> / 2, start),
                       load_blocks(half, lane, start));
  }
}

/// Packs up to a vector of columns that each lie dense, by transposing squares of 16 bytes a side.
template <class D, class T>
HWY_INLINE void pack_transposed(D d, Matrix<const T> from, int64_t depth, int64_t columns,
                                Matrix<T> to) {
  constexpr int kSide = 16 / sizeof(T);
  for (int64_t next = 0; next < depth; next += kSide) {
    const int64_t k = std::min(next, depth - kSide);
    hn::Vec<D> v[kSide];
    unrolled<kSide>([&](int i) HWY_ATTR {
      v[i] = load_blocks(d, i, [&](int64_t column) HWY_ATTR {
        return from.data + std::min(column, columns - 1) * from.column_step + k;
      });
    });
    unrolled<kSide / 2>([&](int /*round*/) HWY_ATTR {
      hn::Vec<D> mixed[kSide];
      unrolled<kSide / 2>([&](int i) HWY_ATTR {
        mixed[2 * i] = hn::InterleaveLower(d, v[i], v[i + kSide / 2]);
        mixed[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + kSide / 2]);
      });
      unrolled<kSide>([&](int i) HWY_ATTR { v[i] = mixed[i]; });
    });
    unrolled<kSide>([&](int i) HWY_ATTR { hn::Store(v[i], d, to.at(k + i, 0)); });
  }
}

/// Copies `right` into rows of whole, aligned vectors.
template <class D, class T>
HWY_NOINLINE HWY_FLATTEN Matrix<const T> pack(D d, const Product<T>& p, T* room) {
  const Matrix<const T> from = p.right;
  const int64_t depth = p.depth;
  const int64_t columns = p.columns;
  const Matrix<T> to{room, (columns + kLanes<D> - 1) & -kLanes<D>, 1};
  if (from.column_step == 1) {
    for (int64_t k = 0; k < depth; ++k) {
      each_vector(d, columns, [&](int64_t i, auto count) HWY_ATTR {
        hn::Store(load(d, from.at(k, 0) + i, count), d, to.at(k, i));
      });
    }
  } else if (from.row_step == 1 && depth * sizeof(T) >= 16) {
    for (int64_t i = 0; i < columns; i += kLanes<D>) {
      pack_transposed(d, from.from(0, i), depth, columns - i, to.from(0, i));
    }
  } else {
    for (int64_t k = 0; k < depth; ++k) {
      hn::Store(hn::Zero(d), d, to.at(k + 1, -kLanes<D>));
      for (int64_t i = 0; i < columns; ++i) *to.at(k, i) = *from.at(k, i);
    }
  }
  return {room, to.row_step, 1};
}

template <class D, class T>
HWY_INLINE bool needs_packing(D /*d*/, const Product<T>& p) {
  return p.right.column_step != 1 || p.rows > kMostRowsUnpacked ||
         (HWY_MEM_OPS_MIGHT_FAULT && p.columns % kLanes<D> != 0);
}

template <int Vectors, class D, class T>
HWY_NOINLINE void multiply_panels(D d, const Product<T>& whole) {
  constexpr int64_t kWidth = Vectors * kLanes<D>;
  HWY_ALIGN T room[kPanelDepth * kWidth];
  for (int64_t column = 0; column < whole.columns; column += kWidth) {
    const Matrix<T> out = whole.out.from(0, column);
    Product<T> p{.rows = whole.rows,
                 .depth = 0,
                 .columns = std::min(kWidth, whole.columns - column),
                 .left = whole.left,
                 .right = {},
                 .out = out,
                 .addend = whole.addend.from(0, column),
                 .alpha = whole.alpha,
                 .beta = whole.beta};
    for (int64_t k = 0;;) {
      p.depth = std::min(kPanelDepth, whole.depth - k);
      p.right = whole.right.from(k, column);
      if (needs_packing(d, p)) p.right = pack(d, p, room);
      multiply_narrowest_panel<Vectors>(d, p);
      k += kPanelDepth;
      if (k >= whole.depth) break;
      p.left = whole.left.from(0, k);
      p.addend = {out.data, out.row_step, 1};
      p.beta = 1;
    }
  }
}

/// For operands that both lie dense along the depth. The result may have any steps.
template <class T, class Right>
HWY_NOINLINE HWY_FLATTEN void multiply_by_dots(const Product<T, Right>& p) {
  using D = hn::ScalableTag<T>;
  const D d;
  constexpr int kColumns = 4;
  constexpr int64_t kRun = 256 * kLanes<D>;  // partial sums keep the error of a long dot low
  for (int64_t column = 0; column < p.columns; column += kColumns) {
    const Right* right[kColumns];
    unrolled<kColumns>(
        [&](int c) { right[c] = p.right.at(0, std::min(column + c, p.columns - 1)); });
    for (int64_t row = 0; row < p.rows; ++row) {
      const T* left = p.left.at(row, 0);
      hn::Vec<D> totals[kColumns];
      unrolled<kColumns>([&](int c) HWY_ATTR { totals[c] = hn::Zero(d); });
      for (int64_t start = 0; start < p.depth; start += kRun) {
        hn::Vec<D> sums[kColumns];
        unrolled<kColumns>([&](int c) HWY_ATTR { sums[c] = hn::Zero(d); });
        each_vector(d, std::min(kRun, p.depth - start), [&](int64_t k, auto count) HWY_ATTR {
          const auto factors = load(d, left + start + k, count);
          unrolled<kColumns>([&](int c) HWY_ATTR {
            sums[c] = hn::MulAdd(factors, load(d, right[c] + start + k, count), sums[c]);
          });
        });
        unrolled<kColumns>([&](int c) HWY_ATTR { totals[c] = hn::Add(totals[c], sums[c]); });
      }
      unrolled<kColumns>([&](int c) HWY_ATTR {
        if (column + c >= p.columns) return;
        const T dot = p.alpha * hn::ReduceSum(d, totals[c]);
        *p.out.at(row, column + c) =
            p.addend.data != nullptr ? dot + p.beta * *p.addend.at(row, column + c) : dot;
      });
    }
  }
}

template <class T>
void multiply(const Product<T>& p) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kVector = kLanes<decltype(d)>;
  if constexpr (std::is_floating_point_v<T>) {
    if (p.right.row_step == 1 && p.left.column_step == 1 && p.depth >= kVector) {
      if (p.rows <= kMostDotRows && p.rows <= p.columns) {
        multiply_by_dots(p);
        return;
      }
      if (p.columns <= kMostDotRows) {
        multiply_by_dots(Product<T>{p.columns, p.depth, p.rows, p.right.transposed(),
                                    p.left.transposed(), p.out.transposed(), p.addend.transposed(),
                                    p.alpha, p.beta});
        return;
      }
    }
  }
  const auto run = [&]<int Vectors>(auto tag) HWY_ATTR {
    if (p.columns <= Vectors * kLanes<decltype(tag)> && p.depth <= kPanelDepth &&
        !needs_packing(tag, p)) {
      multiply_narrowest_panel<Vectors>(tag, p);
    } else {
      multiply_panels<Vectors>(tag, p);
    }
  };
  if constexpr (kVector >= 16) {
    // Half vectors halve the work of packing, and seldom straddle cache lines.
    if (p.columns <= kVector / 2) {
      run.template operator()<1>(hn::Half<decltype(d)>());
      return;
    }
  }
  run.template operator()<kPanelVectors<T>>(d);
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

template <class T, class Right>
void multiply(Isa isa, const Product<T, Right>& product) {
  if constexpr (std::is_same_v<T, Right>) {
    OPDOCK_FOR_ISA(isa, multiply<T>)(product);
  } else {
    OPDOCK_FOR_ISA(isa, multiply_by_dots<T, Right>)(product);
  }
}

template void multiply(Isa, const Product<float>&);
template void multiply(Isa, const Product<float, plugin::Float16>&);
template void multiply(Isa, const Product<float, plugin::BFloat16>&);
template void multiply(Isa, const Product<double>&);
template void multiply(Isa, const Product<int64_t>&);

}  // namespace opdock::onednn
#endif
