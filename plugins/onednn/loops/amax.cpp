#include <opdock/plugin/operators.hpp>
#include <opdock/plugin/walk.hpp>

#include <cmath>
#include <cstring>
#include <mutex>

#include "loops/copy.hpp"
#include "loops/grain.hpp"
#include "loops/loops.hpp"

namespace opdock::onednn {
namespace {

using namespace plugin;

template <class T>
T greater(T best, T next) {
  if constexpr (std::is_integral_v<T>) {
    return best < next ? next : best;
  } else {
    return best < next ||
                   std::isnan(static_cast<std::conditional_t<std::is_class_v<T>, float, T>>(next))
               ? next
               : best;
  }
}

/// A row of a walk over the input and the greatest elements so far.
template <class T>
void greatest_row(const void* /*context*/, char* const* data, const int64_t* steps, int64_t count) {
  const T* from = reinterpret_cast<const T*>(data[0]);
  T* to = reinterpret_cast<T*>(data[1]);
  const int64_t from_step = steps[0] / int64_t{sizeof(T)};
  const int64_t to_step = steps[1] / int64_t{sizeof(T)};
  const auto merge_runs = [](T* best, const T* next, int64_t length) {
#pragma omp simd
    for (int64_t i = 0; i < length; ++i) best[i] = greater(best[i], next[i]);
  };
  if (from_step == 1 && to_step == 1) return merge_runs(to, from, count);
  // A long run goes through lanes that do not wait for each other.
  constexpr int64_t kLanes = 64 / sizeof(T);
  int64_t i = 0;
  if (from_step == 1 && to_step == 0 && count >= 2 * kLanes) {
    T lanes[kLanes];
    std::memcpy(lanes, from, sizeof lanes);
    for (i = kLanes; i + kLanes <= count; i += kLanes) merge_runs(lanes, from + i, kLanes);
    for (const T lane : lanes) *to = greater(*to, lane);
  }
  for (; i < count; ++i) to[i * to_step] = greater(to[i * to_step], from[i * from_step]);
}

/// Each thread finds the greatest of a part of the elements.
void greatest_of_all(const Call& call, Walk::Row row, In self, Out out) {
  static constexpr int64_t kNoStrides[kMaxRank] = {};
  const int64_t size = element_size(self.dtype());
  std::mutex merging;
  parallel_for(call, self.numel(), kStreamingGrain / size, [&](int64_t begin, int64_t end) {
    alignas(8) char best[8];
    std::memcpy(best, self.data(), size);
    Walk(self.sizes(), {self, {best, kNoStrides, size}}).run(begin, end, row, nullptr);
    char* const data[] = {best, out.data<char>()};
    const std::scoped_lock lock(merging);
    row(nullptr, data, kNoStrides, 1);
  });
}

void amax(Call& call, In self, Ints dim, bool keepdim, Out out) {
  int64_t kept[kMaxRank];
  int64_t out_strides[kMaxRank];
  int64_t shared = -1;  // the kept dimension that threads share out: the outermost in memory
  for (int64_t d = 0, found = 0; d < self.dim(); ++d) {
    const bool reduced = found < dim.size() && dim[found] == d;
    found += reduced ? 1 : 0;
    kept[d] = reduced ? 1 : self.size(d);
    out_strides[d] = reduced ? 0 : out.stride(keepdim ? d : d - found);
    if (kept[d] > 1 && (shared < 0 || self.stride(d) > self.stride(shared))) shared = d;
  }
  // Each result starts as its first term.
  copy_elements(call, {kept, self.dim()}, {self.data(), self.strides().begin(), self.dtype()},
                {out.data(), out_strides, out.dtype()});
  const Walk::Row row =
      with_type(self.dtype(), []<class T>() -> Walk::Row { return greatest_row<T>; });
  if (shared < 0) return greatest_of_all(call, row, self, out);

  const int64_t size = element_size(self.dtype());
  const int64_t grain = divide_up(kStreamingGrain / size, self.numel() / kept[shared]);
  parallel_for(call, kept[shared], grain, [&](int64_t begin, int64_t end) {
    int64_t part[kMaxRank];
    for (int64_t d = 0; d < self.dim(); ++d) part[d] = d == shared ? end - begin : self.size(d);
    const Walk walk(
        {part, self.dim()},
        {{self.data<char>() + (begin * self.stride(shared) * size), self.strides().begin(), size},
         {out.data<char>() + (begin * out_strides[shared] * size), out_strides, size}});
    walk.run(0, walk.count(), row, nullptr);
  });
}

}  // namespace

void add_amax_kernel(Plugin& plugin) { plugin.impl(aten::amax, amax); }

}  // namespace opdock::onednn
