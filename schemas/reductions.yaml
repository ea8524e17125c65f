- op: "aten::sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor"
  doc: The sum over some dimensions, or over all if none is given. Integers and bools sum as int64 by default.
  kind: primitive
  shape: sum
  dtypes: [bool, integral, floating]
  adapts: [self]
  variants: [out: IntList_out]
  assumes: >
    `self` has the dtype of `out`. `dim` lists every reduced dimension, sorted and counted from the
    front. Half types accumulate in float32 or wider.
  derivative: {self: "derive::sum(grad, self.sym_sizes(), dim, keepdim)"}
  tolerance: &sum_tolerance {ulp: 4, rule: magnitudes, terms: self.numel() / out.numel()}
  cases: &sum_cases
    - {self: [A, n, B], dim: [rank(A)], keepdim: {any: [false, true]}}
    - {self: [A], dim: {any: [None, []]}, keepdim: {any: [false, true]}}
    - self: [a, b, c, d]
      dim: {any: [[0, 2], [-1, 1], [2, 3], [0, 2, 3], [0, 1]]}
      keepdim: {any: [false, true]}
    - {self: [m, n], dim: {each: [[0], [1], None]}, where: {m: 257..270, n: 513..530}, large: true}

- op: "aten::sum(Tensor self, *, ScalarType? dtype=None) -> Tensor"
  doc: The sum of all elements.
  decompose: sum(self, None, false, dtype)

- op: "aten::mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor"
  doc: The mean over some dimensions, or over all if none is given. The mean of nothing is NaN.
  shape: mean
  dtypes: [floating]
  adapts: [self]
  variants: [out: out]
  assumes: The same as for `sum.dim_IntList`.
  decompose: cpp
  uses: [sum.dim_IntList, div]
  derivative: {self: "derive::mean(grad, self.sym_sizes(), dim, keepdim)"}
  derivative_uses: [div]
  tolerance: *sum_tolerance
  cases: *sum_cases

- op: "aten::mean(Tensor self, *, ScalarType? dtype=None) -> Tensor"
  doc: The mean of all elements.
  decompose: mean(self, None, false, dtype)

- op: "aten::amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor"
  doc: The greatest element over some dimensions, or over all if none is given. Any NaN gives NaN.
  kind: primitive
  shape: amax
  dtypes: [bool, integral, floating]
  variants: [out]
  assumes: >
    `self` has the dtype of `out`. `dim` lists every reduced dimension, sorted and counted from the
    front. None of them is empty.
  derivative: {self: "derive::amax(grad, self, result, dim, keepdim)"}
  derivative_uses: [mul, div, eq, sum.dim_IntList]
  tolerance: {ulp: 0}
  cases:
    - {self: [A, n, B], dim: [rank(A)], keepdim: {any: [false, true]}}
    - {self: [A], dim: [], keepdim: {any: [false, true]}}
    - self: [a, b, c, d]
      dim: {any: [[0, 2], [-1, 1], [2, 3], [0, 2, 3], [0, 1]]}
      keepdim: {any: [false, true]}
    - {self: [m, n], dim: {each: [[0], [1], []]}, where: {m: 257..270, n: 513..530}, large: true}

- op: "aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor"
  doc: The running sums along a dimension. Integers and bools sum as int64 by default.
  kind: primitive
  shape: cumsum
  dtypes: [integral, floating]
  adapts: [self]
  variants: [out]
  assumes: >
    `self` has the dtype and the sizes of `out`. `dim` counts from the front, and is 0 if `self` has
    no dimensions. Half types accumulate in float32 or wider.
  derivative: {self: "derive::cumsum(grad, dim)"}
  derivative_uses: [cumsum, arange, index_select]
  tolerance: {ulp: 4, rule: magnitudes, terms: "self.dim() > 0 ? self.size(dim) : 1"}
  cases: &line_cases
    - {self: [A, n, B], dim: rank(A)}
    - {self: [A, n], dim: -1}
    - {self: [], dim: 0}
    - {self: [m, n], dim: {each: [0, 1]}, where: {m: 125..135, n: 513..530}, large: true}

- op: "core::argsort(Tensor self, int dim) -> Tensor"
  doc: >
    The int64 positions that put each line along a dimension in ascending order, with NaN last.
    Equal elements keep their order. So do NaNs, and zeros of either sign.
  kind: primitive
  shape: argsort
  dtypes: [bool, integral, floating]
  variants: [out]
  assumes: >
    `out` has the sizes of `self`. `dim` counts from the front, and is 0 if `self` has no dimensions.
  derivative: {}
  cases: *line_cases

- op: "aten::topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True) -> (Tensor values, Tensor indices)"
  doc: >
    The `k` greatest elements of each line along a dimension, from the greatest down, or the `k` least
    from the least up, and their int64 positions. NaN is greater than any number. Of equal elements,
    the earlier comes first. The result is always sorted.
  kind: primitive
  shape: topk
  dtypes: [integral, floating]
  omit: [sorted]
  outputs: [values, indices]
  assumes: >
    `k` is from 1 to the length of a line, and is the outputs' size along `dim`. `dim` counts from the
    front, and is 0 if `self` has no dimensions.
  derivative: {self: "scatter(zeros(self.sym_sizes(), grad.dtype()), dim, indices, grad)"}
  cases:
    - {self: [A, j + n, B], k: j, dim: rank(A), largest: {each: [true, false]}}
    - {self: [A, n], k: n, largest: {any: [true, false]}}
    - {self: [], k: 1}
    - self: [m, n]
      k: {any: [1, 5, 100]}
      dim: {each: [0, 1]}
      where: {m: 125..135, n: 513..530}
      large: true

- op: "aten::any.dim(Tensor self, int dim, bool keepdim=False) -> Tensor"
  doc: Whether any element along a dimension is not zero.
  shape: any
  dtypes: [bool]
  adapts: [self]
  variants: [out: out]
  assumes: >
    `self` is bool. `out` is bool or uint8, and takes 0 or 1. `dim` counts from the front, and is 0
    if `self` has no dimensions.
  decompose: cpp
  uses: [sum.dim_IntList]
  derivative: {}
  cases:
    - {self: [A, n, B], dim: rank(A), keepdim: {any: [false, true]}}
    - {self: {sizes: [m, n], dtype: uint8}, dim: {any: [0, -1]}}
    - {self: [], dim: 0}
    - {self: [m, n], dim: {each: [0, 1]}, where: {m: 513..530, n: 513..530}, large: true}

- op: "aten::_softmax(Tensor self, int dim, bool half_to_float) -> Tensor"
  doc: >
    The exponentials along a dimension, scaled to sum to 1. A line that holds NaN or +inf, or only
    -inf, gives NaN throughout.
  shape: softmax
  dtypes: [floating]
  adapts: [self]
  omit: [half_to_float]
  variants: [out]
  assumes: >
    `self` has the dtype of `out`. `dim` counts from the front, and is 0 if `self` has no dimensions.
  decompose: cpp
  uses: [amax, sub.Tensor, exp, sum.dim_IntList, div.Tensor]
  derivative: {self: "_softmax_backward_data(grad, result, dim, self.dtype())"}
  tolerance: {ulp: 4, tiny: 1, rule: softmax, terms: "self.dim() > 0 ? self.size(dim) : 1"}
  cases:
    - {self: [A, n], dim: -1, half_to_float: false}
    - {self: [A, n, B], dim: rank(A), half_to_float: false}
    - {self: [], dim: 0, half_to_float: false}
    - self: [m, n]
      dim: {each: [0, 1]}
      half_to_float: false
      where: {m: 125..135, n: 513..530}
      large: true

- op: "aten::softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor"
  doc: The same, after a conversion if a dtype is given.
  decompose: cpp
  uses: [_softmax]

- op: "aten::_softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType input_dtype) -> Tensor"
  doc: The gradient of `_softmax`, from its result. Half types compute in float32.
  decompose: cpp
  uses: [mul.Tensor, sub.Tensor, sum.dim_IntList]
  whole: true
