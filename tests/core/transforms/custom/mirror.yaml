- op: "mirror::reversed(Tensor self) -> Tensor"
  doc: The elements from the last to the first.
  shape: {self: [n], out: [n]}
