- op: "aten::empty.memory_format(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor"
  doc: An uninitialised tensor, float32 by default.
  kind: view
  shape: empty

- op: "aten::empty_strided(SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: An uninitialised tensor with the given strides.
  kind: view
  shape: empty_strided

- op: "aten::empty_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor"
  doc: An uninitialised tensor with the sizes of another and, by default, its dtype and order in memory.
  kind: view
  shape: empty_like
  derivative: {}

- op: "aten::full(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: A tensor of one value, which also gives the default dtype.
  decompose: cpp
  whole: true

- op: "aten::full_like(Tensor self, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor"
  doc: A tensor of one value, shaped like another.
  decompose: fill_(empty_like(self, dtype, layout, device, pin_memory, memory_format), fill_value)
  whole: true
  derivative: {}

- op: "aten::zeros(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: A tensor of zeros.
  decompose: copy_(empty(size, dtype, layout, device, pin_memory), wrap(0))
  whole: true

- op: "aten::ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: A tensor of ones.
  decompose: copy_(empty(size, dtype, layout, device, pin_memory), wrap(1))
  whole: true

- op: "aten::zeros_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor"
  doc: A tensor of zeros, shaped like another.
  decompose: full_like(self, 0, dtype, layout, device, pin_memory, memory_format)
  whole: true
  derivative: {}

- op: "aten::ones_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor"
  doc: A tensor of ones, shaped like another.
  decompose: full_like(self, 1, dtype, layout, device, pin_memory, memory_format)
  whole: true
  derivative: {}

- op: "aten::new_ones(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: A tensor of ones, by default with the dtype of another.
  decompose: ones(size, dtype.value_or(self.dtype()), layout, device, pin_memory)
  whole: true
  derivative: {}

- op: "aten::scalar_tensor(Scalar s, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: A tensor with no dimensions, float32 by default.
  decompose: fill_(empty({}, dtype, layout, device, pin_memory), s)
  whole: true

- op: "aten::arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: The numbers from `start` in steps of `step` that come before `end`.
  shape: arange
  dtypes: [integral, floating]
  omit: [end]
  assumes: >
    Element i is `start + i * step`. Both are floats if `out` is floating, and ints if it is not.
    `out` is contiguous.
  decompose: cpp
  uses: [cumsum, add]
  tolerance: {ulp: 2, scale: 2 * abs(start)}
  cases:
    - {start: a, end: a + n*s, step: s, where: {a: -9..9, s: 1..3}}
    - {start: a, end: a - 7*n, step: -7, where: {a: -99..99}}
    - {start: 9007199254740993, end: 9007199254740993 + 3*n, step: 3, dtypes: int64}
    - {start: -1.3, end: 0.1*n - 1.35, step: 0.1, dtypes: floating}

- op: "aten::arange.start(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: The same in steps of 1.
  decompose: arange(start, end, 1, dtype, layout, device, pin_memory)

- op: "aten::arange(Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: The same from 0.
  decompose: arange(0, end, 1, dtype, layout, device, pin_memory)

- op: "core::random_bits(SymInt[] size, int key, int counter) -> Tensor"
  doc: >
    Random int32 elements from Philox4x32-10. Row-major elements 4n to 4n + 3 are the words of the
    block whose counter is `counter + n`. That sum wraps at 64 bits and fills counter words 0 and 1,
    low word first, with zeros after it. `key` fills the two key words in the same way.
  kind: primitive
  shape: random_bits
  dtypes: [int32]
  omit: [size]
  assumes: The output is contiguous.
  cases:
    - size: [A]
      key: {any: [0, 7, -81985529216486896]}
      counter: {each: [0, 4294967295, -2]}

- op: "aten::rand(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: Uniform random numbers in [0, 1). They are not PyTorch's for the same seed.
  decompose: cpp
  uses: [random_bits, bitwise_and, mul, add]
  whole: true
  random: true

- op: "aten::randn(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor"
  doc: Standard normal random numbers. They are not PyTorch's for the same seed.
  decompose: cpp
  uses: [random_bits, bitwise_and, mul, add, log, sqrt, cos]
  whole: true
  random: true
