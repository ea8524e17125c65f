- op: "aten::gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor"
  doc: >
    For each element of `index`, the element of `self` at the same place, but with that index along
    `dim`. A negative index is an error.
  kind: primitive
  shape: gather
  dtypes: [bool, integral, floating]
  adapts: [self, index]
  omit: [sparse_grad]
  variants: [out]
  assumes: >
    `index` is int64, and has the sizes of `out`. `self` has their rank, or rank 1 if that is 0. `dim`
    counts from the front. The kernel checks each index.
  derivative: {self: "scatter_add(zeros(self.sym_sizes(), grad.dtype()), dim, index, grad)"}
  cases:
    - self: [A, n, B]
      dim: rank(A)
      index: {sizes: [A, k, B], values: index, below: n}
    - {self: [m + 2, n], dim: -1, index: {sizes: [m, k], values: index, below: n}}
    - {self: [], dim: 0, index: {sizes: [], values: index, below: 1}}
    - self: [m, n]
      dim: 1
      index: {sizes: [m, k], values: index, below: n}
      where: {m: 257..270, n: 60..70, k: 257..270}
      large: true

- op: "aten::index_select(Tensor self, int dim, Tensor index) -> Tensor"
  doc: The slice of `self` along `dim` for each element of a vector. A negative index is an error.
  kind: primitive
  shape: index_select
  dtypes: [bool, integral, floating]
  adapts: [self, index]
  variants: [out]
  assumes: >
    `index` is an int64 vector. `self` has the rank of `out`, or rank 1 if that is 0. `dim` counts from
    the front. The kernel checks each index.
  derivative: {self: "derive::index_select(grad, self.sym_sizes(), dim, index)"}
  derivative_uses: [scatter_add]
  cases:
    - {self: [A, n, B], dim: rank(A), index: {sizes: [k], values: index, below: n}}
    - {self: [m, n], dim: -1, index: {sizes: [], values: index, below: n}}
    - {self: [], dim: 0, index: {sizes: [1], values: index, below: 1}}
    - self: [n, n]
      dim: {each: [0, 1]}
      index: {sizes: [k], values: index, below: n}
      where: {n: 257..270, k: 350..360}
      large: true

- op: "aten::scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor"
  doc: >
    `self`, with each element of `src` that `index` covers put where `gather` would read it. If several
    go to one place, any of them may stay. A negative index is an error.
  kind: primitive
  shape: scatter
  dtypes: [bool, integral, floating]
  adapts: [self, index, src]
  variants: [inplace, out]
  assumes: >
    `self` and `src` have the dtype of `out`, and `self` has its sizes. `out` may be exactly `self`,
    with its address and strides. `index` is int64. Unless it is empty, it and `src` have the rank of
    `out`, or rank 1 if that is 0, and it is no larger than `src`, nor than `out` except along `dim`.
    `dim` counts from the front. The kernel checks each index.
  derivative:
    self: scatter(grad, dim, index, zeros(index.sym_sizes(), grad.dtype()))
    src: derive::scatter_add_src(grad, dim, index, src.sym_sizes())
  derivative_uses: [gather]
  cases:
    - self: [A, k + n, B]
      dim: rank(A)
      index: {sizes: [A, k, B], values: distinct_index, below: k + n}
      src: [A, k, B]
    - self: [m + 2, k]
      dim: -1
      index: {sizes: [m, k], values: distinct_index, below: k}
      src: [m + 1, k + 2]
    - {self: [], dim: 0, index: {sizes: [], values: index, below: 1}, src: []}
    - self: [n, d]
      dim: 0
      index: {sizes: [k, d], values: distinct_index, below: n}
      src: [k, d]
      where: {n: 280..290, d: 257..270, k: 257..270}
      large: true

- op: "aten::scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True) -> Tensor"
  doc: >
    `self`, with each element of `src` that `index` covers combined into the place where `gather` would
    read it. Unless `include_self` is set, a place that gets any element drops its own. `amax` and `amin`
    give NaN for any NaN. A mean of integers wraps its sum in their dtype, and then rounds down. A
    negative index is an error. Half types compute in float32.
  kind: primitive
  shape: scatter_reduce
  dtypes: [bool, integral, float32, float64]
  adapts: [self, index, src]
  choices: {reduce: [sum, prod, mean, amax, amin]}
  variants: [inplace, out]
  assumes: The same as for `scatter_add`. Bools have no mean.
  derivative:
    self, src: derive::scatter_reduce(grad, self, dim, index, src, reduce, include_self, wanted)
  derivative_uses: [scatter_reduce, scatter_add, scatter, gather, mul, div, eq, ne, where, clamp]
  tolerance: {ulp: 4, tiny: 1, rule: magnitudes, terms: "index.dim() > 0 ? index.size(dim) : 1"}
  cases:
    - self: [A, n, B]
      dim: rank(A)
      index: {sizes: [A, k, B], values: index, below: n}
      src: [A, k, B]
      reduce: {each: [sum, amax, amin]}
      include_self: {any: [true, false]}
    - self: [m + 2, n]
      dim: -1
      index: {sizes: [m, k], values: index, below: n}
      src: [m + 1, k + 2]
      reduce: prod
      include_self: {any: [true, false]}
      where: {k: 1..6}
    - self: [n, m]
      dim: 0
      index: {sizes: [k, m], values: index, below: n}
      src: [k, m]
      reduce: mean
      include_self: {any: [true, false]}
      dtypes: [integral, float32, float64]
    - {self: [], dim: 0, index: {sizes: [k], values: index, below: 1}, src: [k], reduce: sum}
    - self: [n, d]
      dim: 0
      index: {sizes: [k, d], values: index, below: n}
      src: [k, d]
      reduce: {any: [sum, amax]}
      where: {n: 60..70, d: 257..270, k: 257..270}
      large: true

- op: "aten::scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor"
  doc: >
    `self`, with each element of `src` that `index` covers added where `gather` would read it.
    A negative index is an error. Half types sum in float32.
  shape: scatter_add
  dtypes: [bool, integral, float32, float64]
  adapts: [self, index, src]
  variants: [inplace, out]
  assumes: >
    `self` and `src` have the dtype of `out`, and `self` has its sizes. `index` is int64. Unless it is
    empty, it and `src` have the rank of `out`, or rank 1 if that is 0, and it is no larger than `src`,
    nor than `out` except along `dim`. `dim` counts from the front. The kernel checks each index.
  decompose: cpp
  uses: [scatter_reduce]
  derivative: {self: grad, src: "derive::scatter_add_src(grad, dim, index, src.sym_sizes())"}
  derivative_uses: [gather]
  tolerance: {ulp: 4, rule: magnitudes, terms: "index.dim() > 0 ? index.size(dim) : 1"}
  cases:
    - self: [A, n, B]
      dim: rank(A)
      index: {sizes: [A, k, B], values: index, below: n}
      src: [A, k, B]
    - self: [m + 2, n]
      dim: -1
      index: {sizes: [m, k], values: index, below: n}
      src: [m + 1, k + 2]
    - {self: [], dim: 0, index: {sizes: [k], values: index, below: 1}, src: [k]}
    - self: [n, d]
      dim: 0
      index: {sizes: [k, d], values: index, below: n}
      src: [k, d]
      where: {n: 60..70, d: 257..270, k: 257..270}
      large: true

- op: "aten::embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool scale_grad_by_freq=False, bool sparse=False) -> Tensor"
  doc: The row of `weight` for each index. A negative index is an error.
  shape: embedding
  dtypes: [bool, integral, floating]
  adapts: [indices]
  omit: [padding_idx, scale_grad_by_freq, sparse]
  variants: [out]
  assumes: The weight is a matrix, and the indices are int64. The kernel checks each index.
  decompose: cpp
  uses: [index_select]
  derivative:
    weight: derive::embedding(grad, indices, weight.sym_sizes(), padding_idx, scale_grad_by_freq)
  derivative_uses: [scatter_add, gather, div, ne, where]
  cases:
    - {weight: [n, d], indices: {sizes: [A], values: index, below: n}}
    - weight: [n, d]
      indices: {sizes: [k], values: index, below: n}
      where: {n: 100..120, d: 380..390, k: 350..360}
      large: true

- op: "aten::index.Tensor(Tensor self, Tensor?[] indices) -> Tensor"
  doc: >
    Indexing by integer tensors, one or None for each leading dimension. A negative index counts from
    the end. The indices broadcast, and their dimensions replace those that they index if these are
    adjacent, or else go first. A bool mask is not supported.
  shape: index
  dtypes: [bool, integral, floating]
  adapts: [indices]
  variants: [out: Tensor_out]
  assumes: At least one index is present. All are int64, with one shape. The kernel checks each index.
  decompose: cpp
  uses: [index_select, add, lt, bitwise_xor, where]
  derivative: {self: "derive::index(grad, self.sym_sizes(), indices)"}
  derivative_uses: [scatter_add, where, lt, add, mul]
  cases:
    - {self: [n, B], indices: [{sizes: [A], values: signed_index, below: n}]}
    - self: [a, m, n, b]
      indices:
        - None
        - {sizes: [j, 1], values: signed_index, below: m}
        - {sizes: [k], values: signed_index, below: n}
    - self: [m, a, n, b]
      indices:
        - {sizes: [k], values: signed_index, below: m}
        - None
        - {sizes: [k], values: signed_index, below: n}
    - self: [n, d]
      indices: [{sizes: [k], values: signed_index, below: n}]
      where: {n: 100..120, d: 60..70, k: 2040..2060}
      large: true
