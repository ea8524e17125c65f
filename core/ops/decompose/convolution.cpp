// Convolution as one product for each group, between the weight and a column for each window.
#include <opdock/decompositions.hpp>
#include <opdock/geometry.hpp>
#include <opdock/shape/windows.hpp>
#include <opdock/widened.hpp>

#include "results.hpp"
#include "sliding.hpp"

namespace opdock::decompose {
namespace {

using shape::Symbolic;

SymIntList space_of(SymIntList sizes) { return sizes.last(sizes.size() - 2); }

/// The sums that link an image, which windows slide over, with the features, which have a position
/// for each window. The image is the input of a plain convolution and the result of a transposed
/// one, so the weight is features by image channels in both.
class Correlation {
 public:
  Correlation(SymIntList image, SymIntList features, const Tensor& weight, SymIntList stride,
              SymIntList padding, SymIntList dilation, SymInt groups)
      : sliding_(image, space_of(features),
                 {space_of(weight.sym_sizes()), stride, padding, dilation}),
        features_(features),
        groups_(groups),
        rows_(weight.sym_size(0) / groups),
        depth_(weight.sym_size(1) * sliding_.taps()),
        dtype_(promote_types(weight.dtype(), kFloat32)) {}

  Tensor features_from(const Tensor& image, const Tensor& weight) const {
    const Tensor sheet = sliding_.sheet_of(image, dtype_, 0);
    const Tensor filters = filters_of(weight);
    const Tensor products =
        joined(tiles(), 2, [&](const Tile& tile) { return bmm(filters, columns(sheet, tile)); });
    SymDims sizes(features_);
    std::swap(sizes[0], sizes[1]);
    return transpose(view(products, sizes), 0, 1);
  }

  Tensor image_from(const Tensor& features, const Tensor& weight) const {
    const Tensor rows = rows_of(features);
    const Tensor filters = transpose(filters_of(weight), 1, 2);
    return sliding_.summed(dtype_,
                           [&](const Tile& tile) { return bmm(filters, tile.of(rows, 2)); });
  }

  Tensor weight_from(const Tensor& image, const Tensor& features) const {
    const Tensor sheet = sliding_.sheet_of(image, dtype_, 0);
    const Tensor rows = rows_of(features);
    Tensor total;
    for (const Tile& tile : tiles()) {
      const Tensor own = bmm(tile.of(rows, 2), transpose(columns(sheet, tile), 1, 2));
      total = total.defined() ? add(total, own) : own;
    }
    return total;
  }

 private:
  std::vector<Tile> tiles() const { return sliding_.tiles(element_size(dtype_)); }

  // Each of these is a stack with a matrix for each group.
  Tensor filters_of(const Tensor& weight) const {
    return opdock::reshape(widened(weight), {groups_, rows_, depth_});
  }
  Tensor columns(const Tensor& sheet, const Tile& tile) const {
    return opdock::reshape(sliding_.read(sheet, tile), {groups_, depth_, tile.size});
  }
  Tensor rows_of(const Tensor& features) const {
    return opdock::reshape(transpose(widened(features), 0, 1),
                           {groups_, rows_, features_[0] * product_of(space_of(features_))});
  }

  Sliding sliding_;
  SymDims features_;
  SymInt groups_;
  SymInt rows_;
  SymInt depth_;
  DType dtype_;
};

/// Takes an input with or without its batch dimension.
Tensor convolve(int64_t spatial, const Tensor& input, const Tensor& weight, const Tensor& bias,
                SymIntList stride, SymIntList padding, SymIntList dilation, SymInt groups) {
  shape::require_rank<Symbolic>("input", input, spatial + 1, spatial + 2);
  shape::require_rank<Symbolic>("weight", weight, spatial + 2, spatial + 2);
  const auto batched = [&](const Tensor& batch) {
    return opdock::convolution(batch, weight, bias, stride, padding, dilation, false, 0, groups);
  };
  return input.dim() == weight.dim() ? batched(input) : select(batched(unsqueeze(input, 0)), 0, 0);
}

}  // namespace

Tensor convolution(const Tensor& input, const Tensor& weight, const Tensor& bias, SymIntList stride,
                   SymIntList padding, SymIntList dilation, bool transposed,
                   SymIntList output_padding, SymInt groups) {
  SymDims steps(stride);
  SymDims margins(padding);
  SymDims gaps(dilation);
  SymDims extra(output_padding);
  const Promise out = shape::convolution<Symbolic>(input, weight, bias, steps, margins, gaps,
                                                   transposed, extra, groups);
  const SymIntList given = input.sym_sizes();
  const SymIntList made = out.sizes.list();
  const Correlation sums(transposed ? made : given, transposed ? given : made, weight, steps,
                         margins, gaps, groups);
  const Tensor result =
      transposed ? sums.image_from(input, weight) : sums.features_from(input, weight);
  if (!bias.defined()) return as_promised(out, result);
  SymDims per_channel(made.size() - 1, 1);
  per_channel[0] = made[1];
  return as_promised(out, add(result, opdock::reshape(widened(bias), per_channel)));
}

std::tuple<Tensor, Tensor, Tensor> convolution_backward(
    const Tensor& grad_output, const Tensor& input, const Tensor& weight,
    OptionalSymIntList /*bias_sizes*/, SymIntList stride, SymIntList padding, SymIntList dilation,
    bool transposed, SymIntList output_padding, SymInt groups, IntList output_mask) {
  SymDims steps(stride);
  SymDims margins(padding);
  SymDims gaps(dilation);
  SymDims extra(output_padding);
  const auto promises = shape::convolution_backward<Symbolic>(
      grad_output, input, weight, {}, steps, margins, gaps, transposed, extra, groups, output_mask);
  const Tensor grad = widened(grad_output);
  const Tensor& image = transposed ? grad : input;
  const Tensor& features = transposed ? input : grad;
  const Correlation sums(image.sym_sizes(), features.sym_sizes(), weight, steps, margins, gaps,
                         groups);
  Tensor of_input;
  Tensor of_weight;
  Tensor of_bias;
  if (output_mask[0] != 0) {
    of_input = transposed ? sums.features_from(grad, weight) : sums.image_from(grad, weight);
  }
  if (output_mask[1] != 0) of_weight = sums.weight_from(image, features);
  if (output_mask[2] != 0) of_bias = opdock::sum(flatten(grad, 2), {0, 2});
  return {as_promised(promises[0], of_input), as_promised(promises[1], of_weight),
          as_promised(promises[2], of_bias)};
}

Tensor conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias, SymIntList stride,
              SymIntList padding, SymIntList dilation, SymInt groups) {
  return convolve(1, input, weight, bias, stride, padding, dilation, groups);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias, SymIntList stride,
              SymIntList padding, SymIntList dilation, SymInt groups) {
  return convolve(2, input, weight, bias, stride, padding, dilation, groups);
}

}  // namespace opdock::decompose
