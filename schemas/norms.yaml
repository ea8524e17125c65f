- op: "aten::_native_batch_norm_legit_no_training(Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, Tensor running_var, float momentum, float eps) -> (Tensor, Tensor, Tensor)"
  doc: >
    `(input - running_mean) / sqrt(running_var + eps) * weight + bias`, with one of each parameter
    for each position in dimension 1. The other two results are empty.
  shape: batch_norm
  dtypes: [floating]
  adapts: [weight, bias, running_mean, running_var]
  omit: [momentum]
  outputs: [out, save_mean, save_invstd]
  assumes: The parameters are vectors. They have the input's dtype, or float32 if that is a half type.
  tolerance: {ulp: 4, rule: batch_norm}
  cases:
    - input: [n, c, A]
      weight: {any: [&channels {sizes: [c], values: finite}, None]}
      bias: {any: [*channels, None]}
      running_mean: *channels
      running_var: {sizes: [c], values: positive}
      momentum: 0.1
      eps: {any: [1e-5, 0.25]}
    - input: [2, c, h, w]
      weight: *channels
      bias: *channels
      running_mean: *channels
      running_var: {sizes: [c], values: positive}
      momentum: 0.1
      eps: 1e-5
      where: {c: 62..66, h: 30..34, w: 30..34}
      large: true

- op: "aten::batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor"
  doc: The first result of the same. `training` must not be set.
  decompose: cpp

- op: "aten::native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, float eps) -> (Tensor, Tensor, Tensor)"
  doc: >
    `(input - mean) * rstd * weight + bias` over the last dimensions, then `mean` and `rstd`, which
    is 1 / sqrt(variance + eps). Over no elements, `mean` is 0 and `rstd` is NaN.
  shape: native_layer_norm
  dtypes: [floating]
  adapts: [weight, bias]
  outputs: [out, mean, rstd]
  assumes: >
    `weight` and `bias` have the sizes `normalized_shape`, and the input's dtype, or float32 if that
    is a half type. `mean` and `rstd` are contiguous, and have the input's dtype or, beside a half type, float32.
  tolerance: {ulp: 4, rule: layer_norm}
  cases: &layer_norm_cases
    - input: [A, n]
      normalized_shape: [n]
      weight: {any: [&row {sizes: [n], values: finite}, None]}
      bias: {any: [*row, None]}
      eps: {any: [1e-5, 1e-12, 0.25]}
    - input: [a, m, n]
      normalized_shape: [m, n]
      weight: {sizes: [m, n], values: finite, dtype: float32}
      bias: {sizes: [m, n], values: finite, dtype: float32}
      eps: 1e-5
      dtypes: [float16, bfloat16, float32]
    - input: [m, n]
      normalized_shape: [n]
      weight: *row
      bias: *row
      eps: 1e-5
      where: {m: 125..135, n: 760..775}
      large: true

- op: "aten::layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, Tensor? bias=None, float eps=1e-05, bool cudnn_enable=True) -> Tensor"
  doc: The first result of the same.
  kind: composite
  decompose: first(native_layer_norm(input, normalized_shape, weight, bias, eps))
  shape: layer_norm
  dtypes: [floating]
  adapts: [weight, bias]
  omit: [cudnn_enable]
  assumes: The same as for `native_layer_norm`.
  tolerance: {ulp: 4, rule: layer_norm}
  cases: *layer_norm_cases
