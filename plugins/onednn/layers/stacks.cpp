#include "stacks.hpp"

#include <algorithm>
#include <bit>

#include "primitive.hpp"
#include "product.hpp"
#include "threads.hpp"

namespace opdock::onednn {
namespace {

using PostOps = Handle<dnnl_post_ops, dnnl_post_ops_destroy>;

// Where oneDNN overtakes our loops, in multiply-adds for each matrix, from timing both on two cores
// of an AMD Zen 5. A call to it costs about 3 µs more. It gains soonest from weights that are
// packed already, or from bfloat16 instructions, and otherwise by a tenth on large, square
// products.
constexpr int64_t kLeastForPacked = int64_t{1} << 20;
constexpr int64_t kLeastForUnpacked = int64_t{1} << 23;
constexpr int64_t kLeastUnpackedSide = 200;

/// What a thread takes at a time: few enough rows that they stay in the second cache while the
/// panels pass, and whole panels.
constexpr int64_t kBlockRows = 192;
constexpr int64_t kBlockColumns = 64;
constexpr int64_t kTileRows = 6;

int64_t multiply_adds(const Stacks& s) {
  int64_t count = 0;
  return __builtin_mul_overflow(s.out.numel(), s.left.sizes[2], &count) ? INT64_MAX : count;
}

template <class T>
Matrix<T> matrix_at(const View& stack, int64_t batch) {
  return {stack.as<T>() + batch * stack.strides[0], stack.strides[1], stack.strides[2]};
}

/// Where blocks are few and would not divide evenly between the threads, it makes more of them.
int64_t rows_per_block(const View& out, int threads) {
  const int64_t batch = out.sizes[0];
  const int64_t rows = out.sizes[1];
  const int64_t columns = out.sizes[2];
  int64_t down = divide_up(rows, kBlockRows);
  const bool many = batch * down * divide_up(columns, kBlockColumns) >= 8 * threads;
  const bool even = batch * down % threads == 0 || columns % (kBlockColumns * threads) == 0;
  if (!many && !even) down = divide_up(down, threads) * threads;
  return divide_up(divide_up(rows, down), kTileRows) * kTileRows;
}

template <class T, class Right = T>
void multiply_blocks(const Call& call, const Stacks& s, const View& out) {
  const int64_t rows = out.sizes[1];
  const int64_t depth = s.left.sizes[2];
  const int64_t columns = out.sizes[2];
  // A single row is bound by memory, at about an eighth of the rate of arithmetic.
  const int64_t nanoseconds = multiply_adds(s) / kMultiplyAddsPerNanosecond * (sizeof(T) / 4) *
                              std::max<int64_t>(1, 8 / std::min(rows, columns));
  const int64_t across = divide_up(columns, kBlockColumns);
  const int threads = nanoseconds >= 2 * kWorkPerThread ? thread_count(call) : 1;
  const int64_t block_rows = rows_per_block(out, threads);
  const int64_t down = divide_up(rows, block_rows);

  const Isa isa = backend(call).isa;
  share_work(call, out.sizes[0] * down * across, nanoseconds, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t batch = begin / (down * across);
      const int64_t row = begin / across % down * block_rows;
      const int64_t blocks = std::min(end - begin, across - begin % across);
      const int64_t column = begin % across * kBlockColumns;
      multiply<T, Right>(isa, {std::min(block_rows, rows - row), depth,
                               std::min(blocks * kBlockColumns, columns - column),
                               matrix_at<const T>(s.left, batch).from(row, 0),
                               matrix_at<const Right>(s.right, batch).from(0, column),
                               matrix_at<T>(out, batch).from(row, column),
                               matrix_at<const T>(s.addend, batch).from(row, column),
                               s.alpha.as<T>(), s.beta.as<T>()});
      begin += blocks;
    }
  });
}

/// A channels-last stack is one of transposed matrices.
Order nearest_order(const View& stack) {
  return stack.strides[1] == 1 && stack.strides[2] != 1 ? Order::kChannelsLast : Order::kRowMajor;
}

/// Whether the result is a few rows of dot products, so that `right` is read once and not packed.
bool is_few_dots(const Stacks& s) {
  return s.out.sizes[1] <= kMostDotRows && s.right.strides[1] == 1 && s.left.strides[2] == 1;
}

void convert(const Call& call, View& stack, DType dtype) {
  if (stack.dtype == dtype) return;
  stack = compact_copy(call, stack, dtype, nearest_order(stack));
}

void multiply_by_loops(const Call& call, Stacks& s) {
  // Integers wrap, so the low bits of a 64-bit result are right for any narrower type.
  const DType dtype = plugin::is_floating(s.out.dtype) ? widened(s.out.dtype) : plugin::i64;
  convert(call, s.left, dtype);
  if (dtype != plugin::f32 || !is_few_dots(s)) convert(call, s.right, dtype);
  if (s.addend.data != nullptr && (s.addend.dtype != dtype || s.addend.strides[2] > 1)) {
    s.addend = compact_copy(call, s.addend, dtype);
  }
  const bool direct = s.out.dtype == dtype && s.out.strides[2] == 1;
  const View out = direct ? s.out : as_output(call, s.out, dtype);
  switch (s.right.dtype) {
    case plugin::f32:
      multiply_blocks<float>(call, s, out);
      break;
    case plugin::f16:
      multiply_blocks<float, plugin::Float16>(call, s, out);
      break;
    case plugin::bf16:
      multiply_blocks<float, plugin::BFloat16>(call, s, out);
      break;
    case plugin::f64:
      multiply_blocks<double>(call, s, out);
      break;
    default:
      multiply_blocks<int64_t>(call, s, out);
  }
  copy(call, out, s.out);
}

/// A stack that is broadcast along its batch, as oneDNN spells it.
View with_batch_cut(View stack) {
  if (stack.strides[0] == 0) stack.sizes[0] = 1;
  return stack;
}

bool has_constant_weights(const Stacks& s) {
  return s.right_owner && s.right_owner.is_constant() && with_batch_cut(s.right).sizes[0] == 1;
}

bool multiply_by_onednn(const Call& call, const Stacks& s) {
  const DType type = operand_type(s.out.dtype, s.left.sizes[2]);
  const View left = as_input(call, s.left, type, nearest_order(s.left));
  const bool pack = has_constant_weights(s);
  View right = with_batch_cut(s.right);
  if (!pack) right = as_input(call, right, type, nearest_order(right));
  const View out = as_output(call, s.out, plugin::f32);

  const auto alpha = s.alpha.as<float>();
  const bool adds = s.addend.data != nullptr;
  const bool as_bias = adds && alpha == 1 && s.beta.as<float>() == 1 && s.addend.strides[0] == 0 &&
                       s.addend.strides[1] == 0;
  const float beta = adds && !as_bias ? s.beta.as<float>() : 0;
  View bias = s.addend;
  bias.sizes[0] = bias.sizes[1] = 1;
  if (as_bias) bias = as_input(call, bias, plugin::f32);
  if (beta != 0) copy(call, s.addend, out);

  Key key(Key::kMatmul);
  key.add(std::bit_cast<int32_t>(alpha)).add(std::bit_cast<int32_t>(beta));
  const auto describe = [&](const Descriptors& from, dnnl_primitive_desc_t* to) {
    const auto after = make<PostOps>(dnnl_post_ops_create);
    if (alpha != 1) check(dnnl_post_ops_append_eltwise(after.get(), dnnl_eltwise_linear, alpha, 0));
    if (beta != 0) check(dnnl_post_ops_append_sum(after.get(), beta, 0, dnnl_data_type_undef));
    check(dnnl_primitive_attr_set_post_ops(from.attributes, after.get()));
    return dnnl_matmul_primitive_desc_create(to, engine(), from.source, from.weights, from.bias,
                                             from.result, from.attributes);
  };
  if (!run_primitive(call, key,
                     {left, right, as_bias ? &bias : nullptr, out, s.right_owner,
                      pack ? Weights::kPacked : Weights::kInPlace},
                     describe)) {
    return false;
  }
  copy(call, out, s.out);
  return true;
}

bool suits_onednn(const Stacks& s) {
  if (!plugin::is_floating(s.out.dtype) || s.out.dtype == plugin::f64) return false;

  if (is_few_dots(s)) return false;
  const int64_t rows = s.out.sizes[1];
  const int64_t each = multiply_adds(s) / s.out.sizes[0];
  if (each < kLeastForPacked) return false;
  if (has_constant_weights(s) || operand_type(s.out.dtype, s.left.sizes[2]) == plugin::bf16) {
    return true;
  }
  return each >= kLeastForUnpacked && std::min(rows, s.out.sizes[2]) >= kLeastUnpackedSide;
}

}  // namespace

void multiply_stacks(const Call& call, Stacks& stacks) {
  if (suits_onednn(stacks) && multiply_by_onednn(call, stacks)) return;
  multiply_by_loops(call, stacks);
}

}  // namespace opdock::onednn
