- op: "bench::nothing(Tensor a, Tensor b) -> ()"
  doc: Does nothing, so that a call of it measures the way to a kernel.
  shape: nothing
  dtypes: [floating]
