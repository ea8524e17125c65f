// Each level of the tree adds blocks of one axis, and leaves partial sums in scratch memory for the
// next.
#include "loops/sum_tree.hpp"

#include <opdock/plugin/walk.hpp>

#include <algorithm>
#include <span>

#include "loops/grain.hpp"
#include "loops/moves.hpp"
#include "loops/sums.hpp"

namespace opdock::onednn {
namespace {

using namespace plugin;
using Axis = Reduction::Axis;

static_assert(kLongestRow * sizeof(double) <= kStageBytes);

/// Sorts the axes from the densest, drops those of size 1, and merges those that allow it.
void simplify(Reduction& reduction) {
  Axis* const axes = reduction.axes;
  Axis* const end =
      std::remove_if(axes, axes + reduction.rank, [](Axis axis) { return axis.size == 1; });
  // A stride of 0 goes last, since no loop can run along it.
  std::sort(axes, end, [](Axis a, Axis b) {
    return static_cast<uint64_t>(a.from - 1) < static_cast<uint64_t>(b.from - 1);
  });
  int rank = 0;
  for (const Axis axis : std::span(axes, end)) {
    Axis& inner = axes[std::max(rank - 1, 0)];
    if (rank > 0 && axis.from == inner.from * inner.size && axis.to == inner.to * inner.size) {
      inner.size *= axis.size;
    } else {
      axes[rank++] = axis;
    }
  }
  reduction.rank = rank;
}

/// The axis to add next: the densest if it is summed over, or else the longest that is.
int next_axis(Reduction& reduction) {
  int best = -1;
  for (int d = 0; d < reduction.rank && best != 0; ++d) {
    const Axis& axis = reduction.axes[d];
    if (axis.to == 0 && (best < 0 || axis.size > reduction.axes[best].size)) best = d;
  }
  if (best >= 0) return best;
  reduction.axes[reduction.rank] = {1, 0, 0};
  return reduction.rank++;
}

/// A sum of nothing is one empty block.
int64_t count_blocks(int64_t size, int64_t block) {
  return size <= block ? 1 : divide_up(size, block);
}

/// The size of nearly equal parts of at most `most`. Long ones are whole vectors.
int64_t even_share(int64_t size, int64_t most) {
  if (size <= most) return std::max<int64_t>(size, 1);
  const int64_t unit = most >= 256 ? 64 : 1;
  return divide_up(size, divide_up(size, most / unit * unit) * unit) * unit;
}

/// One level: every other axis is kept, and `along` shrinks to one sum for each block.
struct Level {
  const Walk& walk;  ///< the other axes, over the terms and then the results
  Axis along;        ///< in bytes
  int64_t block;
  bool by_rows;
  int64_t from_size;
  int64_t to_size;
  int64_t divisor;
  SumLoops loops;
  Isa isa;

  bool gathers() const { return (by_rows ? along.from : walk.steps(0)[0]) != from_size; }
  bool scatters() const { return walk.steps(0)[1] != to_size; }

  /// `count` sums along the walk's first dimension.
  void add(const char* from, char* to, int64_t count, int64_t length) const {
    const int64_t between = walk.steps(0)[0];
    Sums sums{to, from, count, length, by_rows ? between : along.from, divisor};
    alignas(64) char terms[kStageBytes];
    alignas(64) char results[kStageBytes];
    if (gathers()) {
      const int64_t width = by_rows ? length : count;
      const Plane source{const_cast<char*>(from), sums.step, by_rows ? along.from : between};
      sums.from = terms;
      sums.step = width * from_size;
      mover(isa, from_size)({terms, sums.step, from_size}, source, by_rows ? count : length, width);
    }
    if (scatters()) sums.to = results;
    (by_rows ? loops.rows : loops.columns)(sums);
    if (scatters()) mover(isa, to_size)({to, 0, walk.steps(0)[1]}, {results, 0, to_size}, 1, count);
  }

  void run(const Call& call) const {
    const int64_t blocks = count_blocks(along.size, block);
    int64_t most = gathers() ? kStageBytes / (block * from_size)
                             : divide_up(kStreamingGrain, block * from_size);
    if (scatters()) most = std::min(most, kStageBytes / to_size);
    const int64_t width = even_share(walk.size(0), most);
    const int64_t pieces = divide_up(walk.size(0), width);
    const int64_t count = walk.count() / walk.size(0) * blocks * pieces;
    const int64_t grain = gathers() ? kComputingGrain : kStreamingGrain;
    const int64_t* steps = walk.steps(0);

    const auto add_range = [&](int64_t begin, int64_t end) {
      Walk::Cursor cursor(walk, 1, begin / (blocks * pieces));
      int64_t first = begin / blocks % pieces * width;
      int64_t b = begin % blocks;
      for (int64_t left = end - begin; left > 0; --left) {
        add(cursor.data()[0] + (b * block * along.from) + (first * steps[0]),
            cursor.data()[1] + (b * along.to) + (first * steps[1]),
            std::min(width, walk.size(0) - first), std::min(block, along.size - (b * block)));
        if (++b < blocks) continue;
        b = 0;
        first += width;
        if (first < walk.size(0)) continue;
        first = 0;
        cursor.next();
      }
    };
    parallel_for(call, count, divide_up(grain, width * block * from_size), add_range);
  }
};

}  // namespace

void run_reduction(const Call& call, Reduction& reduction) {
  const DType wide = reduction.dtype == f16 || reduction.dtype == bf16 ? f32 : reduction.dtype;
  const Isa isa = backend(call).isa;
  for (DType from_dtype = reduction.dtype;; from_dtype = wide) {
    simplify(reduction);
    const int summed = next_axis(reduction);
    const Axis along = reduction.axes[summed];
    const bool by_rows = summed == 0;
    const int64_t block = even_share(along.size, by_rows ? kLongestRow : kLongestColumn);
    const int64_t blocks = count_blocks(along.size, block);

    bool last = blocks == 1;
    for (int d = 0; d < reduction.rank; ++d) {
      last = last && (d == summed || reduction.axes[d].to != 0);
    }

    // Partial sums are dense, in the order of the terms but with the blocks outermost.
    int64_t sizes[kMaxRank];
    int64_t from_strides[kMaxRank];
    int64_t to_strides[kMaxRank];
    int kept = 0;
    int64_t results = 1;
    for (int d = 0; d < reduction.rank; ++d) {
      if (d == summed) continue;
      Axis& axis = reduction.axes[d];
      sizes[kept] = axis.size;
      from_strides[kept] = std::exchange(axis.from, results);
      to_strides[kept++] = last ? axis.to : results;
      results *= axis.size;
    }
    reduction.axes[summed] = {blocks, results, 0};

    const DType to_dtype = last ? reduction.dtype : wide;
    const int64_t from_size = element_size(from_dtype);
    const int64_t to_size = element_size(to_dtype);
    void* to = last ? reduction.to : call.scratch<char>(blocks * results * to_size);
    Walk walk({sizes, kept},
              {{reduction.from, from_strides, from_size}, {to, to_strides, to_size}});
    for (int d = 1; d < walk.rank() && walk.steps(0)[0] == 0; ++d) walk.swap(0, d);
    Level{.walk = walk,
          .along = {along.size, along.from * from_size, results * to_size},
          .block = block,
          .by_rows = by_rows,
          .from_size = from_size,
          .to_size = to_size,
          .divisor = last ? reduction.divisor : 1,
          .loops = sum_loops(isa, from_dtype, to_dtype),
          .isa = isa}
        .run(call);
    if (last) return;
    reduction.from = to;
  }
}

}  // namespace opdock::onednn
