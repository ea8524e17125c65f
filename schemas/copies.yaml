- op: "aten::copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor"
  doc: >
    `src`, broadcast to the sizes of `self` and converted to its dtype. Floats round to nearest, or
    towards zero if they become integers. Integers wrap. Anything but zero is true. A float that is
    NaN or outside an integer dtype's range gives an unspecified value. A wider number may round to
    float32 on its way to a half type.
  kind: primitive
  shape: copy
  dtypes: [bool, integral, floating]
  adapts: [src]
  omit: [self, non_blocking]
  variants: [inplace]
  assumes: >
    `src` has the sizes of `out`. Each has any of the kernel's dtypes.
  derivative: {self: zeros_like(grad), src: grad}
  cases:
    - {self: [A], src: {sizes: [A], dtype: [bool, integral, floating]}}
    - self: [m, n]
      src: {sizes: [m, n], dtype: [int64, bfloat16, float32]}
      where: {m: 257..270, n: 513..530}
      large: true

- op: "aten::fill.Scalar(Tensor self, Scalar value) -> Tensor"
  doc: One value in place of every element.
  decompose: copy(self, wrap(representable(value, self.dtype())))
  whole: true
  variants: [inplace]
  derivative: {self: zeros_like(grad)}

- op: "aten::_to_copy(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, bool non_blocking=False, MemoryFormat? memory_format=None) -> Tensor"
  doc: A copy, with another dtype or memory format if one is given.
  decompose: cpp
  whole: true
  derivative: {self: grad}

- op: "aten::clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor"
  doc: A copy.
  decompose: _to_copy(self, None, None, None, None, false, memory_format)
  whole: true
  derivative: {self: grad}

- op: "aten::lift_fresh_copy(Tensor self) -> Tensor"
  doc: A copy of a constant that a program wrote as a literal.
  decompose: contiguous(clone(self))
  whole: true
  derivative: {self: grad}

- op: "aten::contiguous(Tensor(a) self, *, MemoryFormat memory_format=contiguous_format) -> Tensor(a)"
  doc: The tensor itself if it has the format, and otherwise a copy that does.
  decompose: cpp

- op: "aten::to.dtype_layout(Tensor(a) self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)"
  doc: The tensor itself if nothing changes and `copy` is not set, and otherwise a converted copy.
  decompose: cpp

- op: "aten::to.dtype(Tensor(a) self, ScalarType dtype, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)"
  doc: The same for a dtype.
  decompose: to(self, dtype, None, None, None, non_blocking, copy, memory_format)

- op: "aten::to.device(Tensor(a) self, Device device, ScalarType dtype, bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)"
  doc: The same for a device and a dtype.
  decompose: to(self, dtype, None, device, None, non_blocking, copy, memory_format)

- op: "aten::_assert_tensor_metadata(Tensor a, SymInt[]? size=None, SymInt[]? stride=None, ScalarType? dtype=None, *, Device? device=None, Layout? layout=None) -> ()"
  doc: An error unless the tensor has each property that is given.
  decompose: cpp
