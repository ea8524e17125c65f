// Attention for a block of queries at a time, so that their scores never leave the cache.
#include <algorithm>
#include <limits>

#include "kernels.hpp"
#include "product.hpp"
#include "softmax.hpp"
#include "threads.hpp"
#include "view.hpp"

namespace opdock::onednn {
namespace {

/// More queries spread the cost of packing keys and values, and fewer keep the scores in the second
/// cache.
constexpr int64_t kMostQueries = 192;
constexpr int64_t kLeastQueries = 48;
constexpr int64_t kScoresPerBlock = int64_t{1} << 16;

template <class T>
constexpr T kMasked = -std::numeric_limits<T>::infinity();

/// The matrix of `tensor` that serves the queries' matrix number `batch`.
template <class T>
Matrix<T> matrix_for(const View& tensor, const View& query, int64_t batch) {
  T* data = tensor.as<T>();
  for (int d = query.rank - 3; d >= 0 && batch > 0; --d) {
    int64_t position = batch % query.sizes[d];
    if (tensor.sizes[d] != query.sizes[d]) position /= query.sizes[d] / tensor.sizes[d];
    data += position * tensor.strides[d];
    batch /= query.sizes[d];
  }
  return {data, tensor.strides[tensor.rank - 2], tensor.strides[tensor.rank - 1]};
}

/// The mask as numbers to add, with a last stride of 0 or 1.
template <class T>
View additive(const Call& call, const View& mask, DType dtype) {
  if (mask.dtype != plugin::boolean) {
    const bool usable = mask.dtype == dtype && mask.strides[mask.rank - 1] <= 1;
    return usable ? mask : compact_copy(call, mask, dtype);
  }
  View numbers = compact_copy(call, mask, plugin::boolean);
  const auto* kept = numbers.as<const uint8_t>();
  const int64_t count = numbers.without_repeats().numel();
  T* terms = call.scratch<T>(count);
  share_work(call, count, count / 8, [&](int64_t begin, int64_t end) {
#pragma omp simd
    for (int64_t i = begin; i < end; ++i) terms[i] = kept[i] != 0 ? 0 : kMasked<T>;
  });
  numbers.data = terms;
  numbers.dtype = dtype;
  return numbers;
}

template <class T>
struct Attention {
  View query;
  View key;
  View value;
  const View* mask;
  View out;
  bool is_causal;
  T scale;
  Isa isa;

  void attend(int64_t batch, int64_t first, int64_t queries, T* scores) const {
    const int last = query.rank - 1;
    const int64_t keys =
        is_causal ? std::min(key.sizes[last - 1], first + queries) : key.sizes[last - 1];
    if (keys > 0) {
      multiply<T>(isa, {queries,
                        query.sizes[last],
                        keys,
                        matrix_for<const T>(query, query, batch).from(first, 0),
                        matrix_for<const T>(key, query, batch).transposed(),
                        {scores, keys, 1},
                        mask != nullptr ? matrix_for<const T>(*mask, query, batch).from(first, 0)
                                        : Matrix<const T>{},
                        scale});
      for (int64_t row = 0; is_causal && row < queries && first + row < keys; ++row) {
        std::fill(scores + row * keys + first + row + 1, scores + (row + 1) * keys, kMasked<T>);
      }
      attention_weights(isa, scores, queries, keys);
    }
    multiply<T>(isa, {queries,
                      keys,
                      out.sizes[last],
                      {scores, keys, 1},
                      matrix_for<const T>(value, query, batch),
                      matrix_for<T>(out, query, batch).from(first, 0)});
  }
};

template <class T>
void attention_as(const Call& call, In query, In key, In value, In mask, bool is_causal,
                  Scalar scale, Out out) {
  const DType dtype = widened(out.dtype());
  const bool widens = dtype != out.dtype();
  const auto operand = [&](In tensor) {
    return widens ? compact_copy(call, tensor, dtype) : tensor;
  };
  const View terms = mask ? additive<T>(call, mask, dtype) : query;
  const Attention<T> attention{operand(query),
                               operand(key),
                               operand(value),
                               mask ? &terms : nullptr,
                               widens || out.stride(-1) != 1 ? as_output(call, out, dtype) : out,
                               is_causal,
                               scale.as<T>(),
                               backend(call).isa};

  const int64_t length = out.size(-2);
  const int64_t keys = key.size(-2);
  const int64_t batches = out.numel() / (length * out.size(-1));
  const double per_score =
      1.0 / kSoftmaxElementsPerNanosecond +
      static_cast<double>(query.size(-1) + out.size(-1)) / kMultiplyAddsPerNanosecond;
  // Few queries are bound by reading the keys and values.
  const double nanoseconds = per_score *
                             static_cast<double>(batches * std::max<int64_t>(length, 8)) *
                             static_cast<double>(keys);
  const int64_t workers = nanoseconds < 2 * kWorkPerThread
                              ? 1
                              : static_cast<int64_t>(std::min<double>(
                                    thread_count(call), nanoseconds / kWorkPerThread));

  const int64_t most = is_causal
                           ? kLeastQueries * 2
                           : std::clamp(kScoresPerBlock / (keys + 1), kLeastQueries, kMostQueries);
  const int64_t block =
      divide_up(length, std::max(divide_up(length, most), divide_up(workers, batches)));
  const int64_t blocks = divide_up(length, block);
  const int64_t room = divide_up(block * keys, 16) * 16;
  T* scores = call.scratch<T>(workers * room);
  // Workers take tasks as they come, because causal blocks differ in cost.
  int64_t next = 0;
  const auto take = [&] {
    return workers > 1 ? __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED) : next++;
  };
  parallel_for(call, workers, 1, [&](int64_t worker, int64_t /*end*/) {
    for (int64_t task = take(); task < batches * blocks; task = take()) {
      const int64_t first = (blocks - 1 - task % blocks) * block;
      attention.attend(task / blocks, first, std::min(block, length - first),
                       scores + worker * room);
    }
  });
  if (attention.out.data != out.data()) copy(call, attention.out, out);
}

void attention(Call& call, In query, In key, In value, In mask, bool is_causal, Scalar scale,
               Out out) {
  const auto run = out.dtype() == plugin::f64 ? attention_as<double> : attention_as<float>;
  run(call, query, key, value, mask, is_causal, scale, out);
}

}  // namespace

void add_attention_kernel(plugin::Plugin& plugin) {
  plugin.impl(aten::scaled_dot_product_attention, attention);
}

}  // namespace opdock::onednn
