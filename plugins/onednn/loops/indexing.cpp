#include <opdock/plugin/operators.hpp>
#include <opdock/plugin/walk.hpp>

#include <bit>
#include <cstring>

#include "loops/grain.hpp"
#include "loops/lookup.hpp"
#include "loops/loops.hpp"

namespace opdock::onednn {
namespace {

using namespace plugin;

/// A row of a walk over the output, the source and the indices.
template <int64_t kSize>
void take_row(const void* context, char* const* data, const int64_t* steps, int64_t count) {
  const Lookup lookup = *static_cast<const Lookup*>(context);
  char* to = data[0];
  const char* from = data[1];
  const char* index = data[2];
  const int64_t to_step = steps[0];
  const int64_t from_step = steps[1];
  const int64_t index_step = steps[2];
  if (index_step == 0 && to_step == kSize && from_step == kSize) {
    std::memcpy(to, from + lookup.offset(index), count * kSize);
    return;
  }
  // A gather's row is most often a run of indices into one line of the source.
  if (to_step == kSize && from_step == 0 && index_step == 8 && lookup.step == kSize &&
      lookup.least == 0) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(to + (i * kSize), from + lookup.offset(index + (i * 8)), kSize);
    }
    return;
  }
#pragma GCC unroll 2
  for (; count > 0; --count, to += to_step, from += from_step, index += index_step) {
    std::memcpy(to, from + lookup.offset(index), kSize);
  }
}

/// Sets each element of `out` to the one of `self` that lies where the strides lead, moved along
/// the lookup by its index. Both lists of strides are for the dimensions of `out`.
void take(const Call& call, Out out, In self, const int64_t* self_strides, const void* index,
          const int64_t* index_strides, const Lookup& lookup) {
  static constexpr Walk::Row kRows[] = {take_row<1>, take_row<2>, take_row<4>, take_row<8>};
  const int64_t size = element_size(out.dtype());
  const Walk::Row row = kRows[std::countr_zero(static_cast<uint64_t>(size))];
  const Walk walk(out.sizes(), {out, {self.data(), self_strides, size}, {index, index_strides, 8}});
  const int64_t grain = walk.steps(0)[2] == 0 ? kStreamingGrain / size : kComputingGrain / 8;
  parallel_for(call, walk.count(), grain,
               [&](int64_t begin, int64_t end) { walk.run(begin, end, row, &lookup); });
}

void gather(Call& call, In self, int64_t dim, In index, Out out) {
  int64_t strides[kMaxRank];
  for (int64_t d = 0; d < out.dim(); ++d) strides[d] = d == dim ? 0 : self.stride(d);
  take(call, out, self, strides, index.data(), index.strides().begin(), {self, dim, false});
}

void index_select(Call& call, In self, int64_t dim, In index, Out out) {
  int64_t self_strides[kMaxRank];
  int64_t index_strides[kMaxRank];
  for (int64_t d = 0; d < out.dim(); ++d) {
    self_strides[d] = d == dim ? 0 : self.stride(d);
    index_strides[d] = d == dim ? index.stride(0) : 0;
  }
  take(call, out, self, self_strides, index.data(), index_strides, {self, dim, false});
}

void embedding(Call& call, In weight, In indices, Out out) {
  int64_t weight_strides[kMaxRank];
  int64_t index_strides[kMaxRank];
  const int64_t last = indices.dim();
  for (int64_t d = 0; d <= last; ++d) {
    weight_strides[d] = d < last ? 0 : weight.stride(1);
    index_strides[d] = d < last ? indices.stride(d) : 0;
  }
  take(call, out, weight, weight_strides, indices.data(), index_strides, {weight, 0, false});
}

/// Checks several indices of one shape, and adds them up to offsets in bytes, with these strides.
const int64_t* offsets_of(const Call& call, In self, InList indices, In any, int64_t* strides) {
  int64_t count = 1;
  for (int64_t d = any.dim() - 1; d >= 0; --d) {
    strides[d] = std::exchange(count, count * any.size(d));
  }
  auto* offsets = call.scratch<int64_t>(count);
  parallel_for(call, count, kComputingGrain / 8, [&](int64_t begin, int64_t end) {
    std::memset(offsets + begin, 0, (end - begin) * sizeof *offsets);
    for (int64_t d = 0; d < indices.size(); ++d) {
      if (!indices[d]) continue;
      const Walk walk(any.sizes(), {{offsets, strides, 8}, indices[d]});
      walk.run(begin, end, [&](char* const* data, const int64_t* steps, int64_t length) {
        const Lookup lookup(self, d, true);
        auto* row = reinterpret_cast<int64_t*>(data[0]);
        const char* index = data[1];
        const int64_t step = steps[1];
        for (int64_t i = 0; i < length; ++i) row[i] += lookup.offset(index + (i * step));
      });
    }
  });
  return offsets;
}

void index(Call& call, In self, InList indices, Out out) {
  uint32_t indexed = 0;
  for (int64_t d = 0; d < indices.size(); ++d) indexed |= indices[d] ? 1U << d : 0;
  const int first = std::countr_zero(indexed);
  const In any = indices[first];

  // The indices' dimensions replace those that they index if these are adjacent, or else go first.
  const int place = std::has_single_bit((indexed >> first) + 1) ? first : 0;
  int64_t self_strides[kMaxRank] = {};
  int64_t index_strides[kMaxRank] = {};
  for (int64_t d = 0, at = 0; d < self.dim(); ++d) {
    if (d == place) at += any.dim();
    if (((indexed >> d) & 1U) == 0) self_strides[at++] = self.stride(d);
  }

  if (std::has_single_bit(indexed)) {
    for (int64_t d = 0; d < any.dim(); ++d) index_strides[place + d] = any.stride(d);
    take(call, out, self, self_strides, any.data(), index_strides, {self, first, true});
  } else {
    const int64_t* offsets = offsets_of(call, self, indices, any, index_strides + place);
    take(call, out, self, self_strides, offsets, index_strides, {INT64_MAX, 1});
  }
}

}  // namespace

void add_indexing_kernels(Plugin& plugin) {
  plugin.impl(aten::gather, gather);
  plugin.impl(aten::index_select, index_select);
  plugin.impl(aten::embedding, embedding);
  plugin.impl(aten::index_Tensor, index);
}

}  // namespace opdock::onednn
