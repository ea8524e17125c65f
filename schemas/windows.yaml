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
  decompose: cpp
  uses: [bmm, index_select, scatter_add, arange, add, mul]
  costliest: bmm
  derivative:
    input, weight, bias: >
      convolution_backward(grad, input, weight, None, stride, padding, dilation, transposed,
      output_padding, groups, wanted)
  tolerance:
    ulp: 4
    rule: magnitudes
    terms: weight.numel() / out.size(1)
  # A kernel may skip padding or multiply it by the weight, which differ unless that is finite.
  cases:
    - input: [n, g*c, h + d*(r-1), w + e*(s-1)]
      weight: {sizes: [g*o, c, r, s], values: finite}
      bias: {any: [[g*o], None]}
      stride: [u, v]
      padding: [p, q]
      dilation: [d, e]
      transposed: false
      output_padding: [0]
      groups: g
      where: {g: 1..2, r: 1..3, s: 1..3, u: 1..2, v: 1..3, p: 0..2, q: 0..1, d: 1..2, e: 1..2}
    - input: [n, c, h, w]
      weight: {sizes: [m*c, 1, 2*p + 1, 2*p + 1], values: finite}
      bias: {any: [[m*c], None]}
      stride: [u]
      padding: [p]
      dilation: [1]
      transposed: false
      output_padding: [0]
      groups: c
      where: {m: 1..2, p: 0..2, u: 1..2}
    - input: [n, c, w + d*(s-1)]
      weight: {sizes: [o, c, s], values: finite}
      bias: {any: [[o], None]}
      stride: [u]
      padding: [p]
      dilation: [d]
      transposed: false
      output_padding: [0]
      groups: 1
      where: {s: 1..4, u: 1..3, p: 0..1, d: 1..2}
    - input: [n, c, t + 1, h + 2, w]
      weight: {sizes: [o, c, 2, 3, 1], values: finite}
      bias: {any: [[o], None]}
      stride: [1, u, 2]
      padding: [p, 1, 0]
      dilation: [1]
      transposed: false
      output_padding: [0]
      groups: 1
      where: {n: 1..2, t: 1..3, h: 1..3, u: 1..2, p: 0..1}
    - input: [n, g*c, h, w]
      weight: {sizes: [g*c, o, r, 3], values: finite}
      bias: {any: [[g*o], None]}
      stride: [u, 2]
      padding: [0, q]
      dilation: [d, 1]
      transposed: true
      output_padding: [a % u, a % 2]
      groups: g
      where: {n: 1..2, g: 1..2, r: 1..3, u: 1..3, q: 0..1, d: 1..2, a: 0..2}
    - input: [1, c, h, w]
      weight: {sizes: [o, c, 2*p + 1, 2*p + 1], values: finite}
      bias: {any: [[o], None]}
      stride: [u]
      padding: [p]
      dilation: [1]
      transposed: false
      output_padding: [0]
      groups: 1
      where: {c: 15..33, o: 31..49, h: 13..15, w: 13..18, p: 0..1, u: 1..2}
      large: true
    - input: [2, c, h, w]
      weight: {sizes: [c, 1, 3, 3], values: finite}
      bias: [c]
      stride: [u]
      padding: [1]
      dilation: [1]
      transposed: false
      output_padding: [0]
      groups: c
      where: {c: 62..73, h: 14..17, w: 27..30, u: 1..2}
      large: true

- op: "aten::convolution_backward(Tensor grad_output, Tensor input, Tensor weight, SymInt[]? bias_sizes, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups, bool[3] output_mask) -> (Tensor, Tensor, Tensor)"
  doc: >
    The gradients of a convolution's input, weight and bias. One that `output_mask` does not ask for
    has the size [0]. `bias_sizes` is not read.
  shape: convolution_backward
  dtypes: [floating]
  omit: [bias_sizes, output_padding, output_mask]
  outputs: [grad_input, grad_weight, grad_bias]
  assumes: >
    The same as for `convolution`, and `grad_output` has the sizes of its result. An output with no
    elements needs no work. The batch may be empty.
  decompose: cpp
  uses: [bmm, index_select, scatter_add, arange, add, mul, sum.dim_IntList]
  costliest: bmm
  tolerance:
    ulp: 4
    rule: magnitudes
    terms: maximum(weight.numel(), maximum(input.numel(), grad_output.numel())) / groups
  # Whatever a kernel may multiply by padding is finite.
  cases:
    - grad_output: {sizes: [n, g*o, (h - 1 + 2*p)/u + 1, (w - 1 + 2*q)/v + 1], values: finite}
      input: [n, g*c, h + d*(r-1), w + e*(s-1)]
      weight: {sizes: [g*o, c, r, s], values: finite}
      stride: [u, v]
      padding: [p, q]
      dilation: [d, e]
      transposed: false
      output_padding: [0]
      groups: g
      output_mask: &masks {any: [[1, 1, 1], [1, 1, 1], [1, 1, 0], [1, 0, 1], [0, 1, 0], [0, 0, 1]]}
      where: {g: 1..2, r: 1..3, s: 1..3, u: 1..2, v: 1..3, p: 0..2, q: 0..1, d: 1..2, e: 1..2}
    - grad_output: [n, o, (w - 1 + 2*p)/u + 1]
      input: [n, c, w + d*(s-1)]
      weight: {sizes: [o, c, s], values: finite}
      stride: [u]
      padding: [p]
      dilation: [d]
      transposed: false
      output_padding: [0]
      groups: 1
      output_mask: [1, p == 0, 1]
      where: {s: 1..4, u: 1..3, p: 0..1, d: 1..2}
    - grad_output: {sizes: [n, o, t + 2*p, (h + 1)/u + 1, (w + 1)/2], values: finite}
      input: [n, c, t + 1, h + 2, w]
      weight: {sizes: [o, c, 2, 3, 1], values: finite}
      stride: [1, u, 2]
      padding: [p, 1, 0]
      dilation: [1]
      transposed: false
      output_padding: [0]
      groups: 1
      output_mask: [1, 1, 1]
      where: {n: 1..2, t: 1..3, h: 1..3, u: 1..2, p: 0..1}
    - grad_output: [n, g*o, (h - 1)*u + 2*(r - 1) + 1 + a, 2*w + 1 - 2*q + a]
      input: {sizes: [n, g*c, h, w], values: finite}
      weight: {sizes: [g*c, o, r, 3], values: finite}
      stride: [u, 2]
      padding: [0, q]
      dilation: [2, 1]
      transposed: true
      output_padding: [a]
      groups: g
      output_mask: *masks
      where: {n: 1..2, g: 1..2, h: 1..4, w: 1..19, r: 1..3, u: 1..3, q: 0..1, a: 0..1}
    - grad_output: {sizes: [2, o, (h - 1)/u + 1, (w - 1)/u + 1], values: finite}
      input: [2, c, h, w]
      weight: {sizes: [o, c, 2*p + 1, 2*p + 1], values: finite}
      stride: [u]
      padding: [p]
      dilation: [1]
      transposed: false
      output_padding: [0]
      groups: 1
      output_mask: [1, 1, 1]
      where: {c: 15..33, o: 31..49, h: 13..15, w: 13..18, p: 0..1, u: 1..2}
      large: true
    - grad_output: {sizes: [2, c, (h - 1)/u + 1, (w - 1)/u + 1], values: finite}
      input: [2, c, h, w]
      weight: {sizes: [c, 1, 3, 3], values: finite}
      stride: [u]
      padding: [1]
      dilation: [1]
      transposed: false
      output_padding: [0]
      groups: c
      output_mask: [1, 1, 1]
      where: {c: 62..73, h: 14..17, w: 27..30, u: 1..2}
      large: true

- op: "aten::conv1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=1, SymInt[1] padding=0, SymInt[1] dilation=1, SymInt groups=1) -> Tensor"
  doc: Convolution of a sequence, or of a batch of them.
  decompose: cpp
  uses: [convolution]

- op: "aten::conv2d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=1, SymInt[2] padding=0, SymInt[2] dilation=1, SymInt groups=1) -> Tensor"
  doc: Convolution of an image, or of a batch of them.
  decompose: cpp
  uses: [convolution]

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
  decompose: cpp
  uses: [amax, index_select, arange, add, mul, rsub, eq, lt, where]
  derivative:
    self: >
      max_pool2d_with_indices_backward(grad, self, kernel_size, stride, padding, dilation, ceil_mode,
      indices)
  tolerance: {ulp: 0}
  # No window is without elements, since no size is less than the dilation.
  cases: &max_pool_cases
    - self: {any: [[n, c, h + d*r, w + e*s], [c, h + d*r, w + e*s]]}
      kernel_size: [r, s]
      stride: {any: [[u, v], []]}
      padding: [p % (r/2 + 1), q % (s/2 + 1)]
      dilation: [d, e]
      ceil_mode: {any: [false, true]}
      where: {r: 1..4, s: 1..3, u: 1..3, v: 1..3, p: 0..2, q: 0..1, d: 1..2, e: 1..2}
    - {self: [n, c, h, w], kernel_size: [3], stride: [2], padding: [1], ceil_mode: {any: [false, true]}}
    - self: [1, c, h, w]
      kernel_size: [k]
      stride: [2]
      padding: [k - 2]
      where: {c: 62..66, h: 43..48, w: 43..48, k: 2..3}
      large: true

- op: "aten::max_pool2d_with_indices_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2] padding, int[2] dilation, bool ceil_mode, Tensor indices) -> Tensor"
  doc: >
    Zeros of the sizes of `self`, with each window's gradient added at its index. A window with no
    elements adds nothing. For any other, an index outside the plane is an error.
  shape: max_pool2d_with_indices_backward
  dtypes: [floating]
  omit: [self, ceil_mode]
  assumes: >
    The same as for `max_pool2d_with_indices`, and `grad_output` and `indices` have the sizes of its
    results. The indices are int64. The kernel checks each.
  decompose: cpp
  uses: [scatter_add, amax, index_select, arange, add, mul, lt, where]
  tolerance: {ulp: 4, rule: magnitudes}
  cases:
    - grad_output: [n, c, (h + 1)/u + 1, w]
      self: [n, c, h + 2, 2*w]
      kernel_size: [3, 2]
      stride: [u, 2]
      padding: [1, 0]
      dilation: [1]
      ceil_mode: false
      indices: {sizes: [n, c, (h + 1)/u + 1, w], values: index, below: (h + 2)*2*w}
      where: {u: 1..2}
    - grad_output: [c, h, w]
      self: [c, 2*h, 2*w + 1]
      kernel_size: [2]
      stride: []
      padding: [0]
      dilation: [1, 2]
      ceil_mode: true
      indices: {sizes: [c, h, w], values: index, below: 2*h*(2*w + 1)}
    - grad_output: [2, c, h, w]
      self: [2, c, 2*h, 2*w]
      kernel_size: [3]
      stride: [2]
      padding: [1]
      dilation: [1]
      ceil_mode: false
      indices: {sizes: [2, c, h, w], values: index, below: 4*h*w}
      where: {c: 30..34, h: 21..24, w: 21..24}
      large: true

- op: "aten::max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> Tensor"
  doc: The same without the indices.
  kind: composite
  decompose: first(max_pool2d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode))
  shape: max_pool2d
  dtypes: [floating]
  omit: [ceil_mode]
  assumes: The same as for `max_pool2d_with_indices`.
  tolerance: {ulp: 0}
  cases: *max_pool_cases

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
  decompose: cpp
  uses: &adaptive_uses [sum.dim_IntList, index_select, arange, add, sub, mul, div, div_trunc, lt, where]
  derivative: {self: "_adaptive_avg_pool2d_backward(grad, self)"}
  tolerance: {ulp: 4, rule: magnitudes, terms: self.numel() / out.numel() + 1}
  cases:
    - {self: {any: [[n, c, h, w], [c, h, w]]}, output_size: [p, q], where: {p: 1..5, q: 1..7}}
    - self: [2, c, h, w]
      output_size: {any: [[1, 1], [7, 7]]}
      where: {c: 62..66, h: 27..30, w: 27..30}
      large: true

- op: "aten::adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor"
  doc: The same, as a `mean` if the output is 1x1.
  decompose: cpp
  uses: [mean.dim, _adaptive_avg_pool2d]

- op: "aten::_adaptive_avg_pool2d_backward(Tensor grad_output, Tensor self) -> Tensor"
  doc: Zeros of the sizes of `self`, with each window's gradient shared equally among its elements.
  shape: adaptive_pool2d_backward
  dtypes: [floating]
  omit: [self]
  assumes: >
    `grad_output` has 3 or 4 dimensions, and the sizes of `out` but for the last two, which may be 0.
  decompose: cpp
  uses: *adaptive_uses
  tolerance: {ulp: 4, rule: magnitudes, terms: grad_output.numel() / out.numel() + 1}
  cases:
    - {grad_output: [n, c, p, q], self: [n, c, h, w], where: {p: 1..5, q: 1..7}}
    - {grad_output: [c, p, q], self: [c, h, w], where: {p: 1..5, q: 1..7}}
    - grad_output: {any: [[2, c, 1, 1], [2, c, 7, 7]]}
      self: [2, c, h, w]
      where: {c: 62..66, h: 27..30, w: 27..30}
      large: true
