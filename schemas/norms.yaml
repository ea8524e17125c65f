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
  decompose: cpp
  uses: [add, sub, mul, div, sqrt]
  derivative:
    input, weight, bias: >
      native_batch_norm_backward(grad, input, weight, running_mean, running_var, None, None, false,
      eps, wanted)
    running_mean, running_var: >
      derive::running_statistics(grad, input, weight, running_mean, running_var, false, eps)
  derivative_uses: &statistics_uses [native_batch_norm_backward, add, mul, div, sqrt, neg]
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

- op: "aten::_native_batch_norm_legit.no_stats(Tensor input, Tensor? weight, Tensor? bias, bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor)"
  doc: >
    The same with each channel's own mean and biased variance, then the mean and
    `1 / sqrt(variance + eps)`, which is 0 in place of infinity. Over no elements, both are 0.
    `training` must be set.
  shape: batch_norm_no_stats
  dtypes: [floating]
  adapts: [weight, bias]
  omit: [training, momentum]
  outputs: [out, save_mean, save_invstd]
  assumes: >
    The parameters are vectors. They have the input's dtype, or float32 if that is a half type. The
    statistics have the input's dtype or, beside a half type, float32. The input may be empty.
  decompose: cpp
  uses: &training_uses [sum.dim_IntList, add, sub, mul, div, sqrt, ne, where]
  derivative:
    input, weight, bias: >
      native_batch_norm_backward(grad, input, weight, None, None, save_mean, save_invstd, true, eps,
      wanted)
  tolerance: {ulp: 4, rule: batch_statistics}
  cases:
    - input: [n, c, A]
      weight: {any: [*channels, None]}
      bias: {any: [*channels, None]}
      training: true
      momentum: 0.1
      eps: {any: [1e-5, 0.25]}

- op: "aten::_native_batch_norm_legit_functional(Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, Tensor running_var, bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor, Tensor running_mean_out, Tensor running_var_out)"
  doc: >
    The results of the `no_stats` form in training, and otherwise of the `no_training` form, then the
    new running statistics. In training, these move by the share `momentum` towards the batch's mean
    and unbiased variance, unless the input is empty. It writes to no argument.
  shape: batch_norm_functional
  dtypes: [floating]
  adapts: [weight, bias, running_mean, running_var]
  outputs: [out, save_mean, save_invstd, running_mean_out, running_var_out]
  assumes: The same as for the `no_stats` form, and the running statistics are like the parameters.
  # The old running statistics may be overwritten by then. Where they count, the new ones equal them.
  decompose: cpp
  uses: *training_uses
  derivative:
    input, weight, bias: >
      native_batch_norm_backward(grad, input, weight, running_mean_out, running_var_out, save_mean,
      save_invstd, training, eps, wanted)
    running_mean, running_var: >
      derive::running_statistics(grad, input, weight, running_mean_out, running_var_out, training, eps)
  derivative_uses: *statistics_uses
  tolerance: {ulp: 4, rule: batch_statistics}
  cases:
    - input: [n, c, A]
      weight: {any: [*channels, None]}
      bias: {any: [*channels, None]}
      running_mean: *channels
      running_var: &spreads {sizes: [c], values: positive}
      training: {any: [true, true, true, false]}
      momentum: {any: [0.1, 1.0]}
      eps: {any: [1e-5, 0.25]}
    - input: [2, c, h, w]
      weight: &wide {sizes: [c], values: finite, dtype: float32}
      bias: *wide
      running_mean: *wide
      running_var: {sizes: [c], values: positive, dtype: float32}
      training: true
      momentum: 0.1
      eps: 1e-5
      where: {c: 62..66, h: 30..34, w: 30..34}
      dtypes: [float16, bfloat16, float32]
      large: true

- op: "aten::batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor"
  doc: >
    The first result of one of those three. In training, it copies the new running statistics into
    the given ones, if there are any.
  decompose: cpp
  uses: [_native_batch_norm_legit, _native_batch_norm_legit_no_training, _native_batch_norm_legit_functional]
  writes: {running_mean: training, running_var: training}

- op: "aten::native_batch_norm_backward(Tensor grad_out, Tensor input, Tensor? weight, Tensor? running_mean, Tensor? running_var, Tensor? save_mean, Tensor? save_invstd, bool train, float eps, bool[3] output_mask) -> (Tensor, Tensor, Tensor)"
  doc: >
    The gradients of a batch norm's input, weight and bias, from the saved statistics if `train` is
    set, and otherwise from the running ones. One that `output_mask` does not ask for has the size [0].
  shape: batch_norm_backward
  dtypes: [floating]
  adapts: [weight, running_mean, running_var, save_mean, save_invstd]
  omit: [output_mask]
  outputs: [grad_input, grad_weight, grad_bias]
  assumes: >
    `grad_out` has the input's sizes and dtype, and may be empty. The weight and the two statistics
    that `train` picks are vectors of that dtype, or of float32 if it is a half type. The other two
    may be anything. An output with no elements needs no work.
  decompose: cpp
  uses: &arithmetic [sum.dim_IntList, add, sub, mul, div, sqrt]
  tolerance: {ulp: 4, tiny: 4, rule: batch_norm_backward}
  cases:
    - grad_out: [n, c, A]
      input: [n, c, A]
      weight: {any: [*channels, None]}
      save_mean: *channels
      save_invstd: *spreads
      train: true
      eps: 1e-5
      output_mask: &masks {any: [[1, 1, 1], [1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]]}
    - grad_out: [n, c, A]
      input: [n, c, A]
      weight: {any: [*channels, None]}
      running_mean: *channels
      running_var: *spreads
      train: false
      eps: {any: [1e-5, 0.25]}
      output_mask: *masks
    - grad_out: [2, c, h, w]
      input: [2, c, h, w]
      weight: *channels
      save_mean: *channels
      save_invstd: *spreads
      train: true
      eps: 1e-5
      output_mask: [1, 1, 1]
      where: {c: 62..66, h: 30..34, w: 30..34}
      large: true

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
  decompose: cpp
  uses: *arithmetic
  derivative:
    input, weight, bias: >
      native_layer_norm_backward(grad, input, normalized_shape, mean, rstd, weight, bias, wanted)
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

- op: "aten::native_layer_norm_backward(Tensor grad_out, Tensor input, SymInt[] normalized_shape, Tensor mean, Tensor rstd, Tensor? weight, Tensor? bias, bool[3] output_mask) -> (Tensor, Tensor, Tensor)"
  doc: >
    The gradients of a layer norm's input, weight and bias. One that `output_mask` does not ask for
    has the size [0].
  shape: layer_norm_backward
  dtypes: [floating]
  adapts: [mean, rstd, weight]
  omit: [bias, output_mask]
  outputs: [grad_input, grad_weight, grad_bias]
  assumes: >
    `grad_out` has the input's sizes and dtype, and may be empty. `mean`, `rstd` and `weight` have
    the sizes that they have in `native_layer_norm`, and that dtype, or float32 if it is a half type.
    An output with no elements needs no work.
  decompose: cpp
  uses: *arithmetic
  tolerance: {ulp: 4, tiny: 4, rule: layer_norm_backward}
  cases:
    - grad_out: [A, n]
      input: [A, n]
      normalized_shape: [n]
      mean: {sizes: [A, 1], values: finite}
      rstd: {sizes: [A, 1], values: positive}
      weight: {any: [*row, None]}
      bias: {any: [*row, None]}
      output_mask: *masks
    - grad_out: [a, m, n]
      input: [a, m, n]
      normalized_shape: [m, n]
      mean: {sizes: [a, 1, 1], values: finite, dtype: float32}
      rstd: {sizes: [a, 1, 1], values: positive, dtype: float32}
      weight: {sizes: [m, n], values: finite, dtype: float32}
      output_mask: [1, 1, 1]
      dtypes: [float16, bfloat16, float32]
    - grad_out: [m, n]
      input: [m, n]
      normalized_shape: [n]
      mean: {sizes: [m, 1], values: finite}
      rstd: {sizes: [m, 1], values: positive}
      weight: *row
      bias: *row
      output_mask: [1, 1, 1]
      where: {m: 125..135, n: 760..775}
      large: true
