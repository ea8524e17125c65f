#include <opdock/plugin/operators.hpp>
#include <opdock/plugin/walk.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

#include "loops/copy.hpp"
#include "loops/grain.hpp"
#include "loops/lookup.hpp"
#include "loops/loops.hpp"

namespace opdock::onednn {
namespace {

using namespace plugin;

/// The choices of `scatter_reduce`, and then what `scatter` does.
enum class Reduce : int64_t { kSum, kProd, kMean, kAmax, kAmin, kReplace };

template <Reduce kReduce, class T>
T combine(T old, T term) {
  // Unsigned integers wrap.
  using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if constexpr (kReduce == Reduce::kSum) {
    return static_cast<T>(static_cast<Wide>(old) + static_cast<Wide>(term));
  } else if constexpr (kReduce == Reduce::kProd && std::is_same_v<T, bool>) {
    return old && term;
  } else if constexpr (kReduce == Reduce::kProd) {
    return static_cast<T>(static_cast<Wide>(old) * static_cast<Wide>(term));
  } else if constexpr (kReduce == Reduce::kReplace) {
    return term;
  } else {
    return (kReduce == Reduce::kAmax ? old < term : term < old) || std::isnan(term) ? term : old;
  }
}

/// A row of a walk over the source, the output and the indices.
template <Reduce kReduce, class T>
void combine_row(const void* context, char* const* data, const int64_t* steps, int64_t count) {
  const Lookup lookup = *static_cast<const Lookup*>(context);
  const auto apply = [](char* to, const char* from) {
    T& result = *reinterpret_cast<T*>(to);
    result = combine<kReduce>(result, *reinterpret_cast<const T*>(from));
  };
  constexpr int64_t kSize = sizeof(T);
  const char* from = data[0];
  char* to = data[1];
  const char* index = data[2];
  const int64_t from_step = steps[0];
  const int64_t to_step = steps[1];
  const int64_t index_step = steps[2];
  if (index_step == 0 && to_step == kSize && from_step == kSize) {
    to += lookup.offset(index);
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) apply(to + (i * kSize), from + (i * kSize));
    return;
  }
  for (; count > 0; --count, from += from_step, to += to_step, index += index_step) {
    apply(to + lookup.offset(index), from);
  }
}

Walk::Row replacer(DType dtype) {
  using enum Reduce;
  static constexpr Walk::Row kRows[] = {
      combine_row<kReplace, uint8_t>, combine_row<kReplace, uint16_t>,
      combine_row<kReplace, uint32_t>, combine_row<kReplace, uint64_t>};
  return kRows[std::countr_zero(static_cast<uint64_t>(element_size(dtype)))];
}

/// The elements that a scatter writes to, with the sizes of its output.
struct Places {
  void* data;
  const int64_t* strides;
  int64_t element_size;
};

/// Combines each element of `src` that `index` covers into its place.
void spread(const Call& call, Walk::Row row, const Walk::Operand& src, int64_t dim, In index,
            Ints sizes, const Places& places) {
  if (index.numel() == 0) return;
  // Threads share out a dimension other than `dim`, so that no two write to one element.
  int64_t out_strides[kMaxRank] = {};
  int64_t shared = dim;
  for (int64_t d = sizes.size() - 1; d >= 0; --d) {
    if (d == dim) continue;
    out_strides[d] = places.strides[d];
    if (index.size(d) > 1) shared = d;
  }
  const int64_t size = places.element_size;
  Lookup lookup = sizes.size() > 0 ? Lookup(sizes[dim], places.strides[dim] * size) : Lookup(1, 0);
  lookup.dim = dim;
  const auto spread_part = [&](int64_t begin, int64_t end) {
    int64_t part[kMaxRank];
    for (int64_t d = 0; d < index.dim(); ++d) part[d] = d == shared ? end - begin : index.size(d);
    const auto from = [&](Walk::Operand operand) {
      operand.data += begin * operand.strides[shared] * operand.element_size;
      return operand;
    };
    const Walk walk({part, index.dim()},
                    {from(src), from({places.data, out_strides, size}), from(index)});
    walk.run(0, walk.count(), row, &lookup);
  };
  const int64_t count = index.size(shared);
  const int64_t grain = divide_up(kStreamingGrain / size, index.numel() / count);
  parallel_for(call, count, shared == dim ? count : grain, spread_part);
}

void spread(const Call& call, Walk::Row row, const Walk::Operand& src, int64_t dim, In index,
            Out out) {
  spread(call, row, src, dim, index, out.sizes(),
         {out.data(), out.strides().begin(), element_size(out.dtype())});
}

template <class T>
Walk::Operand everywhere(const T& number) {
  static constexpr int64_t kNoStrides[kMaxRank] = {};
  return {&number, kNoStrides, sizeof number};
}

void start_from(const Call& call, In self, Out out) {
  if (self.data() == out.data()) return;
  copy_elements(call, out.sizes(), {self.data(), self.strides().begin(), self.dtype()},
                {out.data(), out.strides().begin(), out.dtype()});
}

/// Divides each sum in `out` by the number of its terms. Integers round down.
template <class T>
void average(const Call& call, int64_t dim, In index, bool include_self, Out out) {
  int64_t strides[kMaxRank];
  int64_t count = 1;
  for (int64_t d = out.dim() - 1; d >= 0; --d)
    strides[d] = std::exchange(count, count * out.size(d));
  auto* terms = call.scratch<int64_t>(count);
  std::fill_n(terms, count, include_self ? 1 : 0);
  const int64_t one = 1;
  spread(call, combine_row<Reduce::kSum, int64_t>, everywhere(one), dim, index, out.sizes(),
         {terms, strides, 8});

  const Walk walk(out.sizes(), {out, {terms, strides, 8}});
  const auto divide = [](char* const* data, const int64_t* steps, int64_t length) {
    for (int64_t i = 0; i < length; ++i) {
      T& sum = *reinterpret_cast<T*>(data[0] + (i * steps[0]));
      const int64_t by =
          std::max<int64_t>(*reinterpret_cast<int64_t*>(data[1] + (i * steps[1])), 1);
      if constexpr (std::is_integral_v<T>) {
        sum = static_cast<T>((sum / by) - (sum % by < 0 ? 1 : 0));
      } else {
        sum /= static_cast<T>(by);
      }
    }
  };
  parallel_for(call, count, kComputingGrain / 8,
               [&](int64_t begin, int64_t end) { walk.run(begin, end, divide); });
}

template <class T>
void reduce_into(const Call& call, int64_t dim, In index, In src, Reduce reduce, bool include_self,
                 Out out) {
  using enum Reduce;
  static constexpr Walk::Row kRows[] = {combine_row<kSum, T>, combine_row<kProd, T>,
                                        combine_row<kSum, T>, combine_row<kAmax, T>,
                                        combine_row<kAmin, T>};
  if (!include_self) {
    // An extreme is the same if one of its terms comes twice.
    const T identity = static_cast<T>(reduce == kProd);
    spread(call, replacer(out.dtype()), reduce >= kAmax ? Walk::Operand(src) : everywhere(identity),
           dim, index, out);
  }
  spread(call, kRows[static_cast<int64_t>(reduce)], src, dim, index, out);
  if (reduce == kMean) average<T>(call, dim, index, include_self, out);
}

void scatter(Call& call, In self, int64_t dim, In index, In src, Out out) {
  start_from(call, self, out);
  spread(call, replacer(out.dtype()), src, dim, index, out);
}

void scatter_reduce(Call& call, In self, int64_t dim, In index, In src, int64_t reduce,
                    bool include_self, Out out) {
  start_from(call, self, out);
  with_type(out.dtype(), [&]<class T>() {
    // Half types arrive as float32.
    if constexpr (std::is_arithmetic_v<T>) {
      reduce_into<T>(call, dim, index, src, static_cast<Reduce>(reduce), include_self, out);
    }
  });
}

void scatter_add(Call& call, In self, int64_t dim, In index, In src, Out out) {
  scatter_reduce(call, self, dim, index, src, static_cast<int64_t>(Reduce::kSum), true, out);
}

}  // namespace

void add_scatter_kernels(Plugin& plugin) {
  plugin.impl(aten::scatter_src, scatter);
  plugin.impl(aten::scatter_reduce_two, scatter_reduce);
  plugin.impl(aten::scatter_add, scatter_add);
}

}  // namespace opdock::onednn
