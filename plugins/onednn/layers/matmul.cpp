// mm, bmm, addmm and linear. Each first tries the short way: float32 on the calling thread,
// straight into the output.
#include "kernels.hpp"
#include "product.hpp"
#include "stacks.hpp"
#include "threads.hpp"

namespace opdock::onednn {
namespace {

/// Multiply-adds. Up to here even a product that is bound by memory is too short for two threads.
constexpr int64_t kMostForShortWay = 2 * kWorkPerThread * kMultiplyAddsPerNanosecond / 8;

[[gnu::always_inline]] inline bool is_short(Out out, int64_t depth) {
  return out.dtype() == plugin::f32 && out.is_contiguous() && out.numel() <= kMostForShortWay &&
         depth <= kMostForShortWay && out.numel() * depth <= kMostForShortWay;
}

/// The last two dimensions of a tensor of this rank.
template <int Rank = 2>
Matrix<const float> matrix_of(In tensor) {
  return {tensor.data<float>(), tensor.strides()[Rank - 2], tensor.strides()[Rank - 1]};
}

View stack_of(View matrix) {
  matrix.insert(0, {1, 0});
  return matrix;
}

View no_addend(DType dtype) { return {nullptr, dtype, {{1, 0}, {1, 0}, {1, 0}}}; }

[[gnu::noinline]] void multiply_matrices(const Call& call, In addend, In left, In right,
                                         Scalar beta, Scalar alpha, Out out) {
  Stacks stacks{stack_of(left),
                stack_of(right),
                stack_of(out),
                addend ? stack_of(addend) : no_addend(out.dtype()),
                right,
                alpha,
                beta};
  multiply_stacks(call, stacks);
}

[[gnu::always_inline]] inline void add_product(const Call& call, In addend, In left, In right,
                                               Scalar beta, Scalar alpha, Out out) {
  const int64_t depth = left.sizes()[1];
  const int64_t columns = out.sizes()[1];
  if (!is_short(out, depth) || (addend && addend.strides()[1] > 1)) {
    multiply_matrices(call, addend, left, right, beta, alpha, out);
    return;
  }
  multiply<float>(backend(call).isa, {out.sizes()[0],
                                      depth,
                                      columns,
                                      matrix_of(left),
                                      matrix_of(right),
                                      {out.data<float>(), columns, 1},
                                      addend ? matrix_of(addend) : Matrix<const float>{},
                                      alpha.as<float>(),
                                      beta.as<float>()});
}

void mm(Call& call, In self, In mat2, Out out) {
  add_product(call, nullptr, self, mat2, kOne, kOne, out);
}

void addmm(Call& call, In self, In mat1, In mat2, Scalar beta, Scalar alpha, Out out) {
  add_product(call, beta.as<double>() != 0 ? self : nullptr, mat1, mat2, beta, alpha, out);
}

void bmm(Call& call, In self, In mat2, Out out) {
  const int64_t depth = self.sizes()[2];
  if (!is_short(out, depth)) {
    Stacks stacks{self, mat2, out, no_addend(out.dtype()), mat2};
    multiply_stacks(call, stacks);
    return;
  }
  const int64_t columns = out.sizes()[2];
  Product<float> product{out.sizes()[1],
                         depth,
                         columns,
                         matrix_of<3>(self),
                         matrix_of<3>(mat2),
                         {out.data<float>(), columns, 1}};
  for (int64_t left = out.sizes()[0]; left > 0; --left) {
    multiply(backend(call).isa, product);
    product.left.data += self.strides()[0];
    product.right.data += mat2.strides()[0];
    product.out.data += product.rows * columns;
  }
}

/// A matrix, or a dense tensor of another rank, as a stack of one matrix.
View rows_of(const View& tensor, int64_t rows) {
  if (tensor.rank == 2) return stack_of(tensor);
  const int64_t columns = tensor.sizes[tensor.rank - 1];
  return {tensor.data, tensor.dtype, {{1, 0}, {rows, columns}, {columns, 1}}};
}

[[gnu::noinline]] void multiply_rows(const Call& call, In input, In weight, In bias, Out out,
                                     int64_t rows) {
  const DType dtype = out.dtype();
  const bool matrix = input.dim() == 2;
  const View result = matrix ? out : as_output(call, out, dtype);
  View right = stack_of(weight);
  right.swap(1, 2);
  Stacks stacks{rows_of(matrix ? input : as_input(call, input, dtype), rows), right,
                rows_of(result, rows),
                bias ? View(bias.data(), dtype, {{1, 0}, {rows, 0}, {bias.size(0), bias.stride(0)}})
                     : no_addend(dtype),
                weight};
  multiply_stacks(call, stacks);
  copy(call, result, out);
}

void linear(Call& call, In input, In weight, In bias, Out out) {
  const int64_t columns = weight.sizes()[0];
  const int64_t depth = weight.sizes()[1];
  int64_t rows = 1;
  for (int64_t d = 0; d < out.dim() - 1; ++d) rows *= out.sizes()[d];
  if (!is_short(out, depth) || (input.dim() != 2 && !input.is_contiguous()) ||
      (bias && bias.strides()[0] > 1)) {
    multiply_rows(call, input, weight, bias, out, rows);
    return;
  }
  using Operand = Matrix<const float>;
  multiply<float>(backend(call).isa,
                  {rows,
                   depth,
                   columns,
                   input.dim() == 2 ? matrix_of(input) : Operand{input.data<float>(), depth, 1},
                   matrix_of(weight).transposed(),
                   {out.data<float>(), columns, 1},
                   bias ? Operand{bias.data<float>(), 0, bias.strides()[0]} : Operand{}});
}

}  // namespace

void add_matmul_kernels(plugin::Plugin& plugin) {
  plugin.impl(aten::mm, Direct<mm>()).impl(aten::addmm, Direct<addmm>());
  plugin.impl(aten::bmm, Direct<bmm>()).impl(aten::linear, Direct<linear>());
}

}  // namespace opdock::onednn
