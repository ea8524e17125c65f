#include "loops/tiles.hpp"

#include <algorithm>

#include "loops/grain.hpp"
#include "loops/moves.hpp"

namespace opdock::onednn {
namespace {

using plugin::Walk;

/// The rows of a tile that is read across them: enough to use whole cache lines of that input.
constexpr int64_t kTransposedRows = 64;

constexpr int64_t kTinyRow = 6;
constexpr int64_t kShortRow = 16;
constexpr int64_t kManyRows = 64;

/// Cuts the two inner dimensions of a walk into tiles, and runs ranges of them.
class Tiling {
 public:
  Tiling(Isa isa, const Elementwise& work, plugin::Ints sizes, const Walk::Operand* operands,
         int count)
      : work_(work), walk_(sizes, operands, count), operands_(operands), count_(count) {
    for (int k = 0; k < count; ++k) {
      const int64_t size = operands[k].element_size;
      const int64_t step = walk_.steps(0)[k];
      widest_ = std::max(widest_, size);
      if (step == 0) repeated_ |= 1U << k;
      if (step == 0 || step == size) continue;
      moves_[k] = mover(isa, size);
      staged_ = true;
      transposes_ = transposes_ || turn_to(k);
    }
    if (walk_.size(0) < kShortRow && walk_.size(1) >= kManyRows) join_rows(isa);
  }

  void run(const plugin::Call& call) const {
    const int64_t bytes = walk_.count() * widest_;
    if (bytes == 0) return;
    if (bytes <= kStageBytes && walk_.rank() <= 2) {
      return run_tile(Walk::Cursor(walk_, 2, 0).data(), 0, 0, walk_.size(1), walk_.size(0));
    }
    const int64_t grain = staged_ ? std::min(work_.grain, kComputingGrain) : work_.grain;
    const int64_t room = (staged_ ? kStageBytes : std::max(kStageBytes, grain / 4)) / widest_;
    const int64_t least_rows = transposes_ ? std::min(walk_.size(1), kTransposedRows) : 1;
    const int64_t width = std::min(walk_.size(0), room / least_rows);
    const int64_t height = std::min(walk_.size(1), room / width);
    const int64_t across = divide_up(walk_.size(0), width);
    const int64_t in_plane = across * divide_up(walk_.size(1), height);
    const int64_t tiles = in_plane * (walk_.count() / (walk_.size(0) * walk_.size(1)));

    parallel_for(call, tiles, divide_up(grain, bytes / tiles), [&](int64_t begin, int64_t end) {
      Walk::Cursor cursor(walk_, 2, begin / in_plane);
      int64_t row = begin % in_plane / across * height;
      int64_t column = begin % across * width;
      for (int64_t left = end - begin; left > 0; --left) {
        run_tile(cursor.data(), row, column, std::min(height, walk_.size(1) - row),
                 std::min(width, walk_.size(0) - column));
        column += width;
        if (column < walk_.size(0)) continue;
        column = 0;
        row += height;
        if (row < walk_.size(1)) continue;
        row = 0;
        cursor.next();
      }
    });
  }

 private:
  /// Makes operand k's densest dimension the one that counts rows, if it is not the innermost.
  bool turn_to(int k) {
    int densest = 0;
    for (int d = 1; d < walk_.rank(); ++d) {
      if (walk_.steps(d)[k] != 0 && walk_.steps(d)[k] < walk_.steps(densest)[k]) densest = d;
    }
    if (densest > 1) walk_.swap(1, densest);
    return densest > 0;
  }

  /// A short row wastes most of a vector, so buffers join a tile's rows into one where that is
  /// cheap: for the very shortest, and where only inputs that repeat one row keep them apart.
  void join_rows(Isa isa) {
    const auto is_joined = [&](int k) {
      return moves_[k] != nullptr || walk_.steps(1)[k] == walk_.size(0) * walk_.steps(0)[k];
    };
    for (int k = 0; k < count_; ++k) {
      if (walk_.size(0) >= kTinyRow && !is_joined(k) && walk_.steps(1)[k] != 0) return;
    }
    for (int k = 0; k < count_; ++k) {
      if (is_joined(k)) continue;
      moves_[k] = mover(isa, operands_[k].element_size);
      repeated_ &= ~(1U << k);
      staged_ = true;
    }
  }

  void run_tile(char* const* origin, int64_t row, int64_t column, int64_t rows,
                int64_t count) const {
    Tile tile;
    tile.rows = rows;
    tile.count = count;
    tile.repeated = repeated_;
    tile.wide = work_.wide;
    for (int k = 0; k < count_; ++k) {
      tile.row_steps[k] = walk_.steps(1)[k];
      tile.data[k] = origin[k] + (row * walk_.steps(1)[k]) + (column * walk_.steps(0)[k]);
    }
    if (staged_) {
      run_staged(tile);
    } else {
      work_.loop(tile, work_.attributes);
    }
  }

  [[gnu::noinline]] void run_staged(Tile& tile) const {
    const int64_t rows = tile.rows;
    const int64_t count = tile.count;
    const auto in_place = [&](int k) {
      return Plane{tile.data[k], tile.row_steps[k], walk_.steps(0)[k]};
    };
    const Plane out = in_place(0);
    if (work_.copies) {
      return (moves_[0] != nullptr ? moves_[0] : moves_[1])(out, in_place(1), rows, count);
    }

    alignas(64) char buffers[kMaxOperands][kStageBytes];
    const auto buffer = [&](int k) {
      return Plane{buffers[k], count * operands_[k].element_size, operands_[k].element_size};
    };
    bool one_row = true;
    for (int k = 0; k < count_; ++k) {
      if (moves_[k] != nullptr) {
        if (k > 0) moves_[k](buffer(k), in_place(k), rows, count);
        tile.data[k] = buffers[k];
        tile.row_steps[k] = buffer(k).row_step;
      } else {
        one_row = one_row && tile.row_steps[k] == count * walk_.steps(0)[k];
      }
    }
    if (one_row) tile.count *= std::exchange(tile.rows, 1);
    work_.loop(tile, work_.attributes);
    if (moves_[0] != nullptr) moves_[0](out, buffer(0), rows, count);
  }

  const Elementwise& work_;
  Walk walk_;
  const Walk::Operand* operands_;
  int count_;
  int64_t widest_ = 1;
  uint32_t repeated_ = 0;
  bool staged_ = false;
  bool transposes_ = false;
  Move moves_[kMaxOperands] = {};  ///< null for an operand that the loop takes as it is
};

}  // namespace

void run_tiles(const plugin::Call& call, const Elementwise& work, plugin::Ints sizes,
               const Walk::Operand* operands, int count) {
  Tiling(backend(call).isa, work, sizes, operands, count).run(call);
}

}  // namespace opdock::onednn
