#include <opdock/decompositions.hpp>
#include <opdock/geometry.hpp>
#include <opdock/shape/windows.hpp>
#include <opdock/widened.hpp>

#include <cmath>

#include "results.hpp"
#include "sliding.hpp"

namespace opdock::decompose {
namespace {

using shape::Symbolic;

SymInt planes_in(const Tensor& image) {
  return product_of(image.sym_sizes().first(image.sym_sizes().size() - 2));
}

SymInt area_of(const Tensor& image) { return image.sym_size(-2) * image.sym_size(-1); }

/// The windows of a max pool, which takes every plane for a channel of one image.
struct MaxPool {
  MaxPool(const Tensor& self, IntList kernel_size, IntList stride, IntList padding,
          IntList dilation, bool ceil_mode)
      : kernel(kernel_size),
        steps(stride),
        margins(padding),
        gaps(dilation),
        promises(shape::max_pool2d_with_indices<Symbolic>(self, kernel, steps, margins, gaps,
                                                          ceil_mode)),
        image{1, planes_in(self), self.sym_size(-2), self.sym_size(-1)},
        overhangs(ceil_mode) {}

  Sliding sliding() const {
    return {image, promises[0].sizes.list().last(2), {kernel, steps, margins, gaps, overhangs}};
  }

  /// A sheet in which each element is its own index, and the padding is the plane's area.
  Tensor numbered(const Sliding& windows) const {
    const SymInt area = image[2] * image[3];
    return windows.sheet_of(view(arange(area), {1, 1, image[2], image[3]}), kInt64, area);
  }

  Dims kernel;
  Dims steps;
  Dims margins;
  Dims gaps;
  std::array<Promise, 2> promises;
  SymDims image;
  bool overhangs;
};

/// The index of each window's last NaN, or else of its first element that equals `greatest`.
Tensor chosen_index(const Tensor& elements, const Tensor& greatest, const Tensor& indices,
                    SymInt area) {
  // One maximum finds both, as a NaN ranks by its index and a number by -1 minus its index.
  const Tensor numbers = where(eq(elements, unsqueeze(greatest, 1)), rsub(indices, -1), -1 - area);
  const Tensor best = amax(where(eq(elements, elements), numbers, indices), 1);
  return where(lt(best, 0), rsub(best, -1), best);
}

/// Where each of `count` parts of a line of `size` elements starts and ends, as columns. A part
/// holds every element that it overlaps.
std::pair<Tensor, Tensor> parts_of(SymInt size, SymInt count) {
  const Tensor start = unsqueeze(mul(arange(count), size), 1);
  return {core::div_trunc(start, wrap(count)),
          core::div_trunc(add(start, size + count - 1), wrap(count))};
}

/// The sum of each of `count` parts of the last dimension.
Tensor part_sums(const Tensor& lines, SymInt count) {
  const SymInt size = lines.sym_size(-1);
  SymDims sizes(lines.sym_sizes());
  sizes.back() = count;
  if (SymInt::always(SymOp::kEq, size % count, 0)) {
    sizes.push_back(size / count);
    return opdock::sum(opdock::reshape(lines, sizes), -1);
  }
  sizes.push_back((size / count) + 2);
  const auto [start, end] = parts_of(size, count);
  const Tensor places = add(start, arange(sizes.back()));
  const Tensor inside = lt(places, end);
  const Tensor terms = index_select(lines, -1, flatten(where(inside, places, 0)));
  return opdock::sum(where(inside, view(terms, sizes), 0), -1);
}

/// The sum of each adaptive window, for a stack of planes.
Tensor window_sums(const Tensor& image, SymIntList counts) {
  const Tensor planes =
      opdock::reshape(image, {planes_in(image), image.sym_size(-2), image.sym_size(-1)});
  return transpose(part_sums(transpose(part_sums(planes, counts[1]), 1, 2), counts[0]), 1, 2);
}

/// The number of elements in each adaptive window.
Tensor window_areas(SymIntList sizes, SymIntList counts) {
  const auto [top, bottom] = parts_of(sizes[0], counts[0]);
  const auto [left, right] = parts_of(sizes[1], counts[1]);
  return mul(sub(bottom, top), t(sub(right, left)));
}

}  // namespace

std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntList kernel_size,
                                                   IntList stride, IntList padding,
                                                   IntList dilation, bool ceil_mode) {
  const MaxPool pool(self, kernel_size, stride, padding, dilation, ceil_mode);
  const Sliding windows = pool.sliding();
  const Tensor sheet = windows.sheet_of(opdock::reshape(self, pool.image),
                                        promote_types(self.dtype(), kFloat32), -HUGE_VAL);
  const Tensor numbered = pool.numbered(windows);
  const std::vector<Tile> tiles = windows.tiles(element_size(kInt64));
  // A single tile is read once, and several twice, so that only one is held at a time.
  Tensor elements;
  const Tensor greatest = joined(tiles, 1, [&](const Tile& tile) {
    elements = windows.read(sheet, tile);
    return amax(elements, 1);
  });
  const Tensor indices = joined(tiles, 1, [&](const Tile& tile) {
    if (!tile.is_whole) elements = windows.read(sheet, tile);
    return chosen_index(elements, tile.of(greatest, 1), windows.read(numbered, tile),
                        area_of(self));
  });
  return {as_promised(pool.promises[0], greatest), as_promised(pool.promises[1], indices)};
}

Tensor max_pool2d_with_indices_backward(const Tensor& grad_output, const Tensor& self,
                                        IntList kernel_size, IntList stride, IntList padding,
                                        IntList dilation, bool ceil_mode, const Tensor& indices) {
  const MaxPool pool(self, kernel_size, stride, padding, dilation, ceil_mode);
  const SymDims sizes{planes_in(self), area_of(grad_output)};
  Tensor terms = opdock::reshape(widened(grad_output), sizes);
  Tensor places = opdock::reshape(indices, sizes);
  // A window has no elements only if its dilation steps over the whole plane.
  if (!SymInt::always(SymOp::kLe, pool.gaps[0], self.sym_size(-2)) ||
      !SymInt::always(SymOp::kLe, pool.gaps[1], self.sym_size(-1))) {
    const Sliding windows = pool.sliding();
    const Tensor inside = lt(pool.numbered(windows), area_of(self));
    const Tensor filled = joined(
        windows.tiles(1), 1, [&](const Tile& tile) { return amax(windows.read(inside, tile), 1); });
    terms = where(filled, terms, 0);
    places = where(filled, places, 0);
  }
  return as_promised(
      shape::resized_image<Symbolic>(self, self.sym_size(-2), self.sym_size(-1)),
      opdock::scatter_add(zeros({sizes[0], area_of(self)}, terms.dtype()), 1, places, terms));
}

Tensor _adaptive_avg_pool2d(const Tensor& self, SymIntList output_size) {
  SymDims counts(output_size);
  const Promise out = shape::adaptive_pool2d<Symbolic>(self, counts);
  if (product_of(counts) == 0) return as_promised(out, {});
  return as_promised(
      out, div(window_sums(widened(self), counts), window_areas(self.sym_sizes().last(2), counts)));
}

// A window holds an element if the two overlap, so the windows that hold an element are those that
// it would hold if the sizes were swapped.
Tensor _adaptive_avg_pool2d_backward(const Tensor& grad_output, const Tensor& self) {
  const Promise out = shape::adaptive_pool2d_backward<Symbolic>(grad_output, self);
  if (area_of(grad_output) == 0) return as_promised(out, zeros(out.sizes, out.dtype));
  const SymIntList sizes = self.sym_sizes().last(2);
  const Tensor shares =
      div(widened(grad_output), window_areas(sizes, grad_output.sym_sizes().last(2)));
  return as_promised(out, window_sums(shares, sizes));
}

Tensor adaptive_avg_pool2d(const Tensor& self, SymIntList output_size) {
  SymDims size(output_size);
  shape::adaptive_pool2d<Symbolic>(self, size);
  if (size[0] == 1 && size[1] == 1) return mean(self, {-2, -1}, true);
  return opdock::_adaptive_avg_pool2d(self, size);
}

}  // namespace opdock::decompose
