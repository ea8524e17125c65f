- op: "aten::bmm(Tensor self, Tensor mat2) -> Tensor"
  doc: The products of two stacks of matrices.
  kind: primitive
  shape: bmm
  dtypes: [integral, floating]
  variants: [out]
  assumes: >
    One dtype, and sizes BxMxK, BxKxN and BxMxN. K may be 0. Half types accumulate in float32 or
    wider.
  derivative: {self: "bmm(grad, transpose(mat2, 1, 2))", mat2: "bmm(transpose(self, 1, 2), grad)"}
  tolerance: {ulp: 4, rule: magnitudes, terms: mat2.size(1)}
  cases:
    - {self: [b, m, k], mat2: [b, k, n]}
    - self: [b, m, k]
      mat2: [b, k, n]
      where: {b: 3..6, m: 30..70, k: 60..130, n: 30..70}
      large: true

- op: "aten::mm(Tensor self, Tensor mat2) -> Tensor"
  doc: The product of two matrices.
  shape: mm
  dtypes: [integral, floating]
  variants: [out]
  assumes: The same as for `bmm`, without B.
  decompose: squeeze(bmm(unsqueeze(self, 0), unsqueeze(mat2, 0)), 0)
  costliest: bmm
  derivative: {self: "mm(grad, t(mat2))", mat2: "mm(t(self), grad)"}
  tolerance: {ulp: 4, rule: magnitudes, terms: mat2.size(0)}
  cases:
    - {self: [m, k], mat2: [k, n]}
    - {self: [m, k], mat2: [k, n], where: {m: 60..130, k: 250..300, n: 100..130}, large: true}
    - {self: [m, k], mat2: [k, n], where: {m: 1..2, k: 500..530, n: 250..270}, large: true}

- op: "aten::addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor"
  doc: >
    `beta * self + alpha * mm(mat1, mat2)`. If `beta` is 0, `self` is not read, so its NaNs do not
    spread. For integers, `beta` and `alpha` round towards zero.
  shape: addmm
  dtypes: [integral, floating]
  adapts: [self]
  variants: [inplace, out]
  assumes: The same as for `mm`, and `self` has the sizes of `out`.
  decompose: cpp
  uses: [mm, mul, add]
  costliest: mm
  derivative:
    self: derive::scaled(grad, beta)
    mat1: derive::scaled(mm(grad, t(mat2)), alpha)
    mat2: derive::scaled(mm(t(mat1), grad), alpha)
  derivative_uses: [mul]
  tolerance: {ulp: 4, rule: magnitudes, terms: mat2.size(0)}
  cases:
    - self: {any: [[m, n], [n], [m, 1], []]}
      mat1: [m, k]
      mat2: [k, n]
      beta: {each: [1, 0]}
      alpha: {any: [1, 1, -3]}
    - {self: [m, n], mat1: [m, k], mat2: [k, n], beta: 2.3, alpha: {any: [1, 1.7]}}
    - self: {any: [[m, n], [n]]}
      mat1: [m, k]
      mat2: [k, n]
      beta: {any: [1, 0, -2]}
      alpha: {any: [1, 3]}
      where: {m: 30..70, k: 250..300, n: 100..130}
      large: true

- op: "aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor"
  doc: The input times the transposed weight, plus the bias.
  shape: linear
  dtypes: [integral, floating]
  adapts: [bias]
  variants: [out]
  assumes: >
    One dtype. `input` ends in K, `weight` is NxK, `bias` is a vector of N, and `out` ends in N. K
    may be 0.
  decompose: cpp
  uses: [addmm, mm]
  costliest: addmm
  derivative:
    input: matmul(grad, weight)
    weight: mm(t(derive::rows(grad)), derive::rows(input))
    bias: grad
  tolerance: {ulp: 4, rule: magnitudes, terms: weight.size(1)}
  cases:
    - {input: [A, k], weight: [n, k], bias: {each: [[n], None]}}
    - input: [2, m, k]
      weight: [n, k]
      bias: {any: [[n], [n], None]}
      where: {m: 15..35, k: 380..390, n: 125..135}
      large: true
    - {input: [m, k], weight: [n, k], bias: [n], where: {m: 1..3, k: 500..530, n: 250..270}, large: true}

- op: "aten::matmul(Tensor self, Tensor other) -> Tensor"
  doc: The product of vectors, matrices or stacks of matrices, whose batch sizes broadcast.
  decompose: cpp
  uses: [mm, bmm]
  costliest: bmm
  derivative:
    self: derive::matmul_self(grad, self.dim(), other)
    other: derive::matmul_other(grad, self, other.dim())
  derivative_uses: [matmul, mm]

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
  decompose: cpp
  uses: [matmul, _softmax, mul, div, sqrt, add, arange, le, ne, any, where]
  costliest: matmul
  tolerance: {ulp: 4, tiny: 1, rule: attention, terms: key.size(-2)}
  cases:
    # A kernel may skip a position or weigh it by 0, which differ for NaN and inf. So there are none
    # under a mask, nor in the values beside scores that may be -inf.
    - query: [B, l, e]
      key: [B, s, e]
      value: {sizes: [B, s, v], values: finite}
      scale: {any: [None, 0.3, -0.5]}
    - {query: {sizes: [l, 8], values: finite}, key: {sizes: [s, 8], values: finite}, value: [s, 8]}
    - query: {sizes: [b, h, l, e], values: finite}
      key: {sizes: [b, h, s, e], values: finite}
      value: {sizes: [b, h, s, e], values: finite}
      attn_mask:
        each:
          - {sizes: [b, 1, l, s], dtype: bool}
          - {any: [{sizes: [b, h, l, s], values: mask}, {sizes: [b, 1, 1, s], values: mask}]}
    - query: {sizes: [b, g*h, l, e], values: finite}
      key: {sizes: [b, h, s, e], values: finite}
      value: {sizes: [b, h, s, v], values: finite}
      is_causal: {any: [true, true, false]}
      enable_gqa: true
      where: {g: 1..3}
    - query: {sizes: [1, h, l, 32], values: finite}
      key: {sizes: [1, h, s, 32], values: finite}
      value: {sizes: [1, h, s, 32], values: finite}
      attn_mask: {any: [None, {sizes: [l, s], dtype: bool}, {sizes: [1, s], values: mask}]}
      where: {h: 2..3, l: 30..70, s: 125..270}
      large: true
    - query: {sizes: [h, l, 16], values: finite}
      key: {sizes: [h, s, 16], values: finite}
      value: {sizes: [h, s, 16], values: finite}
      is_causal: true
      where: {h: 1..2, l: 120..140, s: 120..140}
      large: true
