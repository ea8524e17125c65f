- op: "aten::bmm(Tensor self, Tensor mat2) -> Tensor"
  doc: The products of two stacks of matrices.
  kind: primitive
  shape: bmm
  dtypes: [integral, floating]
  variants: [out]
  assumes: >
    One dtype, and sizes BxMxK, BxKxN and BxMxN. K may be 0. Half types accumulate in float32 or
    wider.

- op: "aten::mm(Tensor self, Tensor mat2) -> Tensor"
  doc: The product of two matrices.
  shape: mm
  dtypes: [integral, floating]
  variants: [out]
  assumes: The same as for `bmm`, without B.

- op: "aten::addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor"
  doc: >
    `beta * self + alpha * mm(mat1, mat2)`. If `beta` is 0, `self` is not read, so its NaNs do not
    spread. For integers, `beta` and `alpha` round towards zero.
  shape: addmm
  dtypes: [integral, floating]
  adapts: [self]
  variants: [inplace, out]
  assumes: The same as for `mm`, and `self` has the sizes of `out`.

- op: "aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor"
  doc: The input times the transposed weight, plus the bias.
  shape: linear
  dtypes: [integral, floating]
  adapts: [bias]
  variants: [out]
  assumes: >
    One dtype. `input` ends in K, `weight` is NxK, `bias` is a vector of N, and `out` ends in N. K
    may be 0.

- op: "aten::matmul(Tensor self, Tensor other) -> Tensor"
  doc: The product of vectors, matrices or stacks of matrices, whose batch sizes broadcast.
  decompose: cpp

- op: "aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, float dropout_p=0.0, bool is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor"
  doc: >
    `softmax(scale * query * key^T + mask) * value`. A bool mask adds -inf where it is false, and
    `is_causal` adds it where the key's position is past the query's. A row whose scores are all
    -inf gives zeros. `dropout_p` must be 0.
  shape: attention
  dtypes: [floating]
  adapts: [attn_mask]
  omit: [dropout_p, enable_gqa]
  assumes: >
    One dtype and one rank, with sizes that end in LxE, SxE, SxV and, for `out`, LxV. S and E may be 0. Each
    earlier size of `key` and of `value` divides the query's, and the query's position i there reads
    position i divided by their ratio. The mask is bool or has that dtype, and has the query's sizes
    but ends in LxS. It is absent if `is_causal` is set. `scale` is present.
