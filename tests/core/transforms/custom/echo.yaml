- op: "echo::arguments(Tensor[] list, bool flag, int[] ints, Scalar number, float? maybe=None, str mode='b') -> Tensor"
  doc: Gives back an argument of each C type.
  choices: {mode: [a, b]}
  shape: {out: {sizes: [6], dtype: float64}}
