# Each form of entry that a plugin can have. The text outside ASCII, µ, and "??/" must embed too.
- op: "fused::leaky(Tensor self, float slope=0.25) -> Tensor"
  doc: Pointwise, with only its definition.
  shape: pointwise_float
  definition: "x > 0 ? x : slope * x"
  variants: [inplace, out]
  tolerance: {ulp: 2, scale: abs(slope * x) / 2}
  cases:
    - {slope: {each: [0.25, -1.5e-1]}}

- op: "fused::blend(Tensor a, Tensor b, str how='half') -> Tensor"
  doc: Pointwise on integers too, where C's arithmetic differs from that of tensors. No kernel.
  shape: pointwise
  dtypes: [int32, float32]
  choices: {how: [half, sign, most]}
  definition: 'how == "half" ? (x + y) / 2 : how == "sign" ? (x > y) - (x < y) : maximum(x, y)'

- op: "fused::scale_shift(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor"
  doc: With patterns of sizes, a decomposition and formulas.
  dtypes: [floating]
  shape:
    input: [A, k]
    weight: [k]
    bias: [k]
    out: [A, k]
  decompose: "bias.defined() ? input * weight + bias : input * weight"
  derivative:
    input: grad * weight
    weight: grad * input
    bias: sum(reshape(grad, {-1, bias.size(0)}), {0})
  tolerance: {ulp: 2, rule: magnitudes, terms: weight.dim() + 1}
  cases:
    - {input: [A, k], weight: [k], bias: {each: [[k], None]}}

- op: "fused::halves(Tensor self) -> (Tensor, Tensor)"
  doc: Two results that the decomposition gives as views, and a boxed kernel.
  dtypes: [float32, int64]
  outputs: [low, high]
  shape:
    self: [n]
    require: n % 2 == 0
    low: [n / 2]
    high: [n / 2]
  decompose: "{slice(self, 0, 0, self.size(0) / 2), slice(self, 0, self.size(0) / 2)}"
  cases:
    - {self: [2*n]}

- op: "fused::row_squares(Tensor self) -> Tensor"
  doc: Its shape and its gradient come from the decomposition.
  dtypes: [floating]
  shape: decomposition
  decompose: sum(self * self, {-1})

- op: "fused::secret(Tensor self, int count) -> Tensor"
  doc: Only a kernel.
  dtypes: [float32]
  shape: {self: [A], out: {sizes: [count, rank(A)], dtype: int32}}

- op: "fused::block(Tensor input, Tensor weight) -> Tensor"
  doc: A composite of the plugin's own operators.
  decompose: fused::leaky(fused::scale_shift(input, weight), 0.5)

- op: "fused::miscounted(Tensor self) -> Tensor"
  doc: Its shape rule and its decomposition disagree.
  shape: {self: [n], out: [n + 1]}
  decompose: clone(self)
