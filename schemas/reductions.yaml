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

- op: "aten::mean(Tensor self, *, ScalarType? dtype=None) -> Tensor"
  doc: The mean of all elements.
  decompose: mean(self, None, false, dtype)

- op: "aten::any.dim(Tensor self, int dim, bool keepdim=False) -> Tensor"
  doc: Whether any element along a dimension is not zero.
  shape: any
  dtypes: [bool]
  adapts: [self]
  variants: [out: out]
  assumes: >
    `self` is bool. `out` is bool or uint8, and takes 0 or 1. `dim` counts from the front, and is 0
    if `self` has no dimensions.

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

- op: "aten::softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor"
  doc: The same, after a conversion if a dtype is given.
  decompose: cpp
