#include "sliding.hpp"

#include <opdock/geometry.hpp>

namespace opdock::decompose {
namespace {

bool always_is(SymInt a, SymInt b) { return SymInt::always(SymOp::kEq, a, b); }

/// The offsets of the elements of a tensor with these sizes and strides, in row-major order.
Tensor offsets_of(SymIntList sizes, SymIntList strides) {
  Tensor offsets;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (always_is(sizes[d], 1)) continue;
    Tensor own = arange(sizes[d]);
    if (!always_is(strides[d], 1)) own = mul(own, strides[d]);
    offsets = offsets.defined() ? flatten(add(unsqueeze(offsets, 1), own)) : own;
  }
  return offsets.defined() ? offsets : zeros({1}, kInt64);
}

}  // namespace

Sliding::Sliding(SymIntList image, SymIntList counts, const Pattern& pattern)
    : image_(image),
      padding_(pattern.padding),
      padded_{image[0]},
      taps_(product_of(pattern.kernel)),
      windows_(image[0] * product_of(counts)) {
  const size_t spatial = counts.size();
  bool is_identity = always_is(taps_, 1);
  for (size_t d = 0; d < spatial; ++d) {
    const SymInt size = image[d + 2] + (2 * pattern.padding[d]);
    const SymInt reach =
        ((counts[d] - 1) * pattern.stride[d]) + ((pattern.kernel[d] - 1) * pattern.dilation[d]) + 1;
    padded_.push_back(pattern.overhangs ? sym_max(size, reach) : size);
    is_padded_ = is_padded_ || !always_is(padded_.back(), image[d + 2]);
    is_identity =
        is_identity && always_is(pattern.stride[d], 1) && always_is(padded_.back(), counts[d]);
  }
  if (is_identity) return;

  SymDims window_counts{image[0]};
  window_counts.append(counts);
  SymDims window_steps{product_of(padded_.list().last(spatial))};
  SymDims tap_steps;
  for (size_t d = 0; d < spatial; ++d) {
    const SymInt step = product_of(padded_.list().last(spatial - 1 - d));
    window_steps.push_back(step * pattern.stride[d]);
    tap_steps.push_back(step * pattern.dilation[d]);
  }
  origins_ = offsets_of(window_counts, window_steps);
  offsets_ = unsqueeze(offsets_of(pattern.kernel, tap_steps), 1);
}

std::vector<Tile> Sliding::tiles(int64_t bytes) const {
  // With few channels, the places are the largest temporary.
  return tiles_of(windows_, taps_ * sym_max(image_[1] * bytes, element_size(kInt64)));
}

Tensor Sliding::image_in(const Tensor& sheet) const {
  SymDims sizes{sheet.sym_size(0)};
  sizes.append(padded_);
  Tensor image = transpose(view(sheet, sizes), 0, 1);
  for (size_t d = 0; is_padded_ && d < padding_.size(); ++d) {
    image = slice(image, static_cast<int64_t>(d) + 2, padding_[d], padding_[d] + image_[d + 2]);
  }
  return image;
}

Tensor Sliding::sheet_of(const Tensor& image, DType dtype, Scalar padding) const {
  const SymDims sizes{image.sym_size(1), product_of(padded_)};
  if (!is_padded_) return opdock::reshape(to(transpose(image, 0, 1), dtype), sizes);
  Tensor sheet = opdock::full(sizes, padding, dtype);
  copy_(image_in(sheet), image);
  return sheet;
}

Tensor Sliding::places(const Tile& tile) const {
  return flatten(add(offsets_, tile.of(origins_, 0)));
}

Tensor Sliding::read(const Tensor& sheet, const Tile& tile) const {
  if (!origins_.defined()) return unsqueeze(tile.of(sheet, 1), 1);
  return view(index_select(sheet, 1, places(tile)), {sheet.sym_size(0), taps_, tile.size});
}

Tensor Sliding::summed(DType dtype, const std::function<Tensor(const Tile&)>& columns) const {
  const auto matrix = [&](const Tile& tile) {
    return opdock::reshape(columns(tile), {image_[1], taps_ * tile.size});
  };
  const std::vector<Tile> all = tiles(element_size(dtype));
  if (!origins_.defined()) return image_in(joined(all, 1, matrix));
  const Tensor sheet = zeros({image_[1], product_of(padded_)}, dtype);
  for (const Tile& tile : all) {
    const Tensor terms = matrix(tile);
    scatter_add_(sheet, 1, expand(places(tile), terms.sym_sizes()), terms);
  }
  return image_in(sheet);
}

}  // namespace opdock::decompose
