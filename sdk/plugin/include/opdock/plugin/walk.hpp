// Loops over strided tensors in host memory.
#pragma once

#include <opdock/plugin/tensor.hpp>

#include <type_traits>
#include <utility>

namespace opdock::plugin {

/// Visits the elements of several tensors of one shape, a row at a time. It orders dimensions by
/// the first tensor's strides and merges those that all tensors allow, so that rows are long.
class Walk {
 public:
  static constexpr int kMaxOperands = 4;

  struct Operand {
    char* data;
    const int64_t* strides;  ///< in elements
    int64_t element_size;

    Operand(const void* first, const int64_t* steps, int64_t bytes)
        : data(static_cast<char*>(const_cast<void*>(first))), strides(steps), element_size(bytes) {}
    Operand(In tensor)
        : Operand(tensor.data(), tensor.strides().begin(), plugin::element_size(tensor.dtype())) {}
  };

  /// Each operand's first element in the row, its step in bytes, and the row's length.
  using Row = void (*)(const void* context, char* const* data, const int64_t* steps, int64_t count);

  Walk(Ints sizes, std::initializer_list<Operand> operands)
      : Walk(sizes, operands.begin(), static_cast<int>(operands.size())) {}

  Walk(Ints sizes, const Operand* operands, int count) : operands_(count) {
    if (count < 1 || count > kMaxOperands) {
      fail(OPDOCK_INTERNAL, "a Walk takes 1 to %d operands, not %d", kMaxOperands, count);
    }
    int order[kMaxRank];
    int kept = 0;
    for (int d = static_cast<int>(sizes.size()) - 1; d >= 0; --d) {
      count_ *= sizes[d];
      if (sizes[d] == 1) continue;
      int at = kept++;
      for (; at > 0 && operands[0].strides[order[at - 1]] > operands[0].strides[d]; --at) {
        order[at] = order[at - 1];
      }
      order[at] = d;
    }
    sizes_[0] = 1;
    for (int k = 0; k < kMaxOperands; ++k) {
      data_[k] = k < operands_ ? operands[k].data : nullptr;
      steps_[0][k] = k < operands_ ? operands[k].element_size : 0;
    }
    for (int i = 0; i < kept; ++i) add_outer(sizes[order[i]], operands, order[i]);
    if (rank_ == 0) rank_ = 1;
    sizes_[rank_] = 1;
    for (int64_t& step : steps_[rank_]) step = 0;
  }

  int64_t count() const { return count_; }

  /// The merged dimensions, innermost first. There is at least one, and `d` may also be `rank()`,
  /// which has size 1.
  int rank() const { return rank_; }
  int64_t size(int d) const { return sizes_[d]; }
  const int64_t* steps(int d) const { return steps_[d]; }

  /// Changes the order of the visit.
  void swap(int d, int other) {
    std::swap(sizes_[d], sizes_[other]);
    std::swap(steps_[d], steps_[other]);
  }

  /// Counts through the dimensions from `first` outwards, for a caller that covers the inner ones.
  class Cursor {
   public:
    Cursor(const Walk& walk, int first, int64_t position) : walk_(walk), first_(first) {
      for (int k = 0; k < kMaxOperands; ++k) data_[k] = walk.data_[k];
      for (int d = first; d < walk.rank_; ++d) {
        index_[d] = 0;
        if (position == 0) continue;
        move(d, position % walk.sizes_[d]);
        position /= walk.sizes_[d];
      }
    }

    /// Each operand's first element at this position.
    char* const* data() const { return data_; }

    /// The first position follows the last.
    void next() {
      for (int d = first_; d < walk_.rank_; ++d) {
        if (index_[d] + 1 < walk_.sizes_[d]) return move(d, 1);
        move(d, -index_[d]);
      }
    }

   private:
    void move(int d, int64_t by) {
      index_[d] += by;
      for (int k = 0; k < kMaxOperands; ++k) data_[k] += by * walk_.steps_[d][k];
    }

    const Walk& walk_;
    int first_;
    int64_t index_[kMaxRank];
    char* data_[kMaxOperands];
  };

  /// Visits elements [begin, end) of the walk's order.
  void run(int64_t begin, int64_t end, Row row, const void* context) const {
    if (begin >= end) return;
    const int64_t rows_before = begin == 0 ? 0 : begin / sizes_[0];
    int64_t skipped = begin - (rows_before * sizes_[0]);
    Cursor cursor(*this, 1, rows_before);
    for (int64_t left = end - begin;; cursor.next(), skipped = 0) {
      const int64_t length = sizes_[0] - skipped < left ? sizes_[0] - skipped : left;
      char* data[kMaxOperands];
      for (int k = 0; k < kMaxOperands; ++k) data[k] = cursor.data()[k] + (skipped * steps_[0][k]);
      row(context, data, steps_[0], length);
      left -= length;
      if (left == 0) return;
    }
  }

  /// The same, with `row(data, steps, count)`.
  template <class F>
  void run(int64_t begin, int64_t end, const F& row) const {
    const Row erased = [](const void* f, char* const* data, const int64_t* steps, int64_t count) {
      (*static_cast<const F*>(f))(data, steps, count);
    };
    run(begin, end, erased, &row);
  }

 private:
  void add_outer(int64_t size, const Operand* operands, int d) {
    bool merges = rank_ > 0;
    for (int64_t& step : steps_[rank_]) step = 0;
    for (int k = 0; k < operands_; ++k) {
      steps_[rank_][k] = operands[k].strides[d] * operands[k].element_size;
      merges = merges && steps_[rank_][k] == steps_[rank_ - 1][k] * sizes_[rank_ - 1];
    }
    if (merges) {
      sizes_[rank_ - 1] *= size;
    } else {
      sizes_[rank_++] = size;
    }
  }

  int operands_;
  int rank_ = 0;
  int64_t count_ = 1;
  int64_t sizes_[kMaxRank + 1];
  int64_t steps_[kMaxRank + 1][kMaxOperands];
  char* data_[kMaxOperands];
};

namespace detail {

template <class T, class F, size_t... I>
void map(const Walk& walk, const F& f, std::index_sequence<I...> /*inputs*/) {
  using Result = decltype(f((static_cast<void>(I), T{})...));
  using Stored = std::conditional_t<std::is_same_v<Result, bool>, bool, T>;
  walk.run(0, walk.count(), [&](char* const* data, const int64_t* steps, int64_t count) {
    auto* out = reinterpret_cast<Stored*>(data[0]);
    const T* in[] = {reinterpret_cast<const T*>(data[I + 1])...};
    if (steps[0] == sizeof(Stored) && ((steps[I + 1] == sizeof(T)) && ...)) {
      for (int64_t i = 0; i < count; ++i) out[i] = static_cast<Stored>(f(in[I][i]...));
      return;
    }
    const int64_t out_step = steps[0] / int64_t{sizeof(Stored)};
    const int64_t in_steps[] = {steps[I + 1] / int64_t{sizeof(T)}...};
    for (int64_t i = 0; i < count; ++i) {
      out[i * out_step] = static_cast<Stored>(f(in[I][i * in_steps[I]]...));
    }
  });
}

}  // namespace detail

/// Sets each element of `out` to `f` of the inputs' elements, which have the type T. So has `out`,
/// unless `f` returns bool. All have one shape, and any strides.
template <class T, class F>
void map(Out out, In x, const F& f) {
  detail::map<T>(Walk(out.sizes(), {out, x}), f, std::make_index_sequence<1>{});
}

template <class T, class F>
void map(Out out, In x, In y, const F& f) {
  detail::map<T>(Walk(out.sizes(), {out, x, y}), f, std::make_index_sequence<2>{});
}

}  // namespace opdock::plugin
