// Windows that slide over a batch of padded planes, for convolution and pooling.
//
// A sheet is a matrix with a row for each channel, which holds the padded planes of the whole batch
// one after another. An element of a window then lies at its window's origin plus its tap's offset,
// so one index_select reads the windows and one scatter_add writes them, in any number of
// dimensions, with no tensor above the image's rank.
#pragma once

#include "tiles.hpp"

namespace opdock::decompose {

class Sliding {
 public:
  /// One number for each spatial dimension.
  struct Pattern {
    SymIntList kernel;
    SymIntList stride;
    SymIntList padding;
    SymIntList dilation;
    bool overhangs = false;  ///< whether the last window may reach past the padding
  };

  /// For an image of these sizes: batch, channels and then space. `counts` are the numbers of
  /// windows along each spatial dimension.
  Sliding(SymIntList image, SymIntList counts, const Pattern& pattern);

  /// The elements of one window.
  SymInt taps() const { return taps_; }
  /// Over the windows of the whole batch, where each tap of each channel takes `bytes` of scratch.
  std::vector<Tile> tiles(int64_t bytes) const;

  /// The sheet of an image, which may have any number of channels.
  Tensor sheet_of(const Tensor& image, DType dtype, Scalar padding) const;
  /// Channels by taps by the tile's windows.
  Tensor read(const Tensor& sheet, const Tile& tile) const;
  /// The image in which each element is the sum of its entries in what `columns` gives for each
  /// tile. Those are laid out as `read` gives them.
  Tensor summed(DType dtype, const std::function<Tensor(const Tile&)>& columns) const;

 private:
  /// The view of a sheet that leaves its padding out.
  Tensor image_in(const Tensor& sheet) const;
  Tensor places(const Tile& tile) const;

  SymDims image_;
  SymDims padding_;
  SymDims padded_;  ///< the batch, and the spatial sizes with their padding
  SymInt taps_;
  SymInt windows_;
  bool is_padded_ = false;
  /// Both are None if each window is one element and each element one window.
  Tensor origins_;
  Tensor offsets_;
};

}  // namespace opdock::decompose
