#include <opdock/fail.hpp>
#include <opdock/flop_counter.hpp>
#include <opdock/ops.hpp>

namespace opdock {
namespace {

using Args = ListRef<ValueRef>;
using Results = std::span<const Value>;

/// A symbolic tensor counts at its example's sizes, with no guard.
IntList sizes_of(const RawTensor& tensor) { return tensor.sizes(); }

/// As a SymInt, whose overflow is an error.
SymInt product(IntList sizes) {
  SymInt total = 1;
  for (const int64_t size : sizes) total *= size;
  return total;
}

/// Each element of the result is a sum along the last dimension of the argument at kLeft.
template <size_t kLeft>
int64_t matrix_product(Args args, Results results) {
  const int64_t inner = sizes_of(args[kLeft].tensor()).back();
  return (2 * product(sizes_of(results[0].tensor())) * inner).hint();
}

/// Each weight meets each position of the output, or of the input if it is transposed.
SymInt convolution_pass(const Tensor& input, const Tensor& weight, const Tensor& output,
                        bool transposed) {
  const IntList sizes = sizes_of(transposed ? input : output);
  return 2 * product(sizes_of(weight)) * sizes[0] * product(sizes.last(sizes.size() - 2));
}

int64_t convolution_flops(Args args, Results results) {
  return convolution_pass(args[0].tensor(), args[1].tensor(), results[0].tensor(), args[6].flag())
      .hint();
}

/// The input's gradient and the weight's each cost a forward pass.
int64_t convolution_backward_flops(Args args, Results /*results*/) {
  const IntList wanted = args[10].ints();
  const int passes = (wanted[0] != 0 ? 1 : 0) + (wanted[1] != 0 ? 1 : 0);
  return (passes *
          convolution_pass(args[1].tensor(), args[2].tensor(), args[0].tensor(), args[7].flag()))
      .hint();
}

/// Products between all queries and all keys: some as long as a key, and some as long as a value.
int64_t attention_passes(const Tensor& key, const Tensor& output, int over_keys, int over_values) {
  const IntList keys = sizes_of(key);
  const IntList outputs = sizes_of(output);
  const SymInt pairs = product(outputs.first(outputs.size() - 1)) * keys[keys.size() - 2];
  return (2 * pairs * (over_keys * keys.back() + over_values * outputs.back())).hint();
}

int64_t attention_flops(Args args, Results results) {
  return attention_passes(args[1].tensor(), results[0].tensor(), 1, 1);
}

}  // namespace

FlopCounter::FlopCounter()
    : formulas_{{&ops::aten::mm, matrix_product<0>},
                {&ops::aten::bmm, matrix_product<0>},
                {&ops::aten::matmul, matrix_product<0>},
                {&ops::aten::linear, matrix_product<0>},
                {&ops::aten::addmm, matrix_product<1>},
                {&ops::aten::convolution, convolution_flops},
                {&ops::aten::convolution_backward, convolution_backward_flops},
                {&ops::aten::scaled_dot_product_attention, attention_flops}} {}

void FlopCounter::define(const Operator& op, Formula formula) {
  if (!formula) fail("the formula for {} is empty", op.name());
  formulas_[&plain_operator(op)] = std::move(formula);
}

void FlopCounter::dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  op.call(args, results);
  const auto found = formulas_.find(&plain_operator(op));
  if (found == formulas_.end()) return;
  const int64_t count = found->second(args, results);
  const std::scoped_lock lock(mutex_);
  total_ = (SymInt(total_) + count).hint();
  counts_[std::string(found->first->name())] += count;
}

int64_t FlopCounter::total() const {
  const std::scoped_lock lock(mutex_);
  return total_;
}

std::map<std::string, int64_t> FlopCounter::by_operator() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

}  // namespace opdock
