- op: "aten::convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups) -> Tensor"
  doc: >
    Cross-correlation over one, two or three dimensions, or its transpose. The weight is out-channels
    by in-channels per group, or, if transposed, in-channels by out-channels per group.
  shape: convolution
  dtypes: [floating]
  variants: [out]
  assumes: >
    One dtype. The input has a batch dimension, and may have no channels. Each list has one number
    for each spatial dimension. Half types accumulate in float32 or wider.

- op: "aten::conv1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=1, SymInt[1] padding=0, SymInt[1] dilation=1, SymInt groups=1) -> Tensor"
  doc: Convolution of a sequence, or of a batch of them.
  decompose: cpp

- op: "aten::conv2d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=1, SymInt[2] padding=0, SymInt[2] dilation=1, SymInt groups=1) -> Tensor"
  doc: Convolution of an image, or of a batch of them.
  decompose: cpp

- op: "aten::max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)"
  doc: >
    The greatest element of each window, and its place as row * width + column. Padding holds no
    elements. NaN is greater than any number. The index is that of the last NaN, or else of the first
    greatest element. A window with no elements gives -inf and an unspecified index.
  shape: max_pool2d_with_indices
  dtypes: [floating]
  omit: [ceil_mode]
  outputs: [out, indices]
  assumes: >
    `self` has 3 or 4 dimensions, and each list has two numbers. The last window may reach past the
    padding.

- op: "aten::max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> Tensor"
  doc: The same without the indices.
  kind: composite
  decompose: first(max_pool2d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode))
  shape: max_pool2d
  dtypes: [floating]
  omit: [ceil_mode]
  assumes: The same as for `max_pool2d_with_indices`.

- op: "aten::_adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor"
  doc: >
    The mean of each window. Along a size of n, window i of m runs from floor(i * n / m) to before
    ceil((i + 1) * n / m).
  shape: adaptive_pool2d
  dtypes: [floating]
  omit: [output_size]
  variants: [out]
  assumes: >
    `self` has 3 or 4 dimensions, and is not empty.

- op: "aten::adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor"
  doc: The same, as a `mean` if the output is 1x1.
  decompose: cpp
