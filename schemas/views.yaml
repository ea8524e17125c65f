- op: "aten::alias(Tensor(a) self) -> Tensor(a)"
  doc: The same elements under the same sizes.
  kind: view
  shape: alias
  derivative: {self: grad}

- op: "aten::lift_fresh(Tensor(a) self) -> Tensor(a)"
  doc: Shows the dispatcher a tensor that was just built from host data.
  kind: view
  shape: alias
  derivative: {self: grad}

- op: "aten::detach(Tensor(a) self) -> Tensor(a)"
  doc: The same elements, outside any gradient.
  kind: view
  shape: detach
  derivative: {}

- op: "aten::detach_(Tensor(a!) self) -> Tensor(a!)"
  doc: Takes the tensor itself out of any gradient.
  decompose: self
  whole: true
  derivative: {}

- op: "aten::as_strided(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor(a)"
  doc: Any sizes and strides that stay within the storage.
  kind: view
  shape: as_strided
  derivative:
    self: >
      derive::restride(grad, {size, stride, storage_offset.value_or(self.sym_storage_offset())},
      {self.sym_sizes(), self.sym_strides(), self.sym_storage_offset()})
  derivative_uses: [scatter_add, arange, div]

- op: "aten::view(Tensor(a) self, SymInt[] size) -> Tensor(a)"
  doc: The elements in row-major order under other sizes, if strides can express that. One size may be -1.
  kind: view
  shape: view
  derivative: {self: "reshape(grad, self.sym_sizes())"}

- op: "aten::view.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)"
  doc: >
    The same bits as another dtype of the same width, outside any gradient. Neither may be bool, nor
    int64 on a device that holds it in 32 bits.
  kind: view
  shape: bitcast
  derivative: {}

- op: "aten::reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)"
  doc: A view where there is one, and otherwise a copy.
  decompose: cpp

- op: "aten::flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)"
  doc: Merges a run of dimensions.
  decompose: cpp

- op: "aten::expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)"
  doc: Repeats dimensions of size 1, and adds new ones in front. A size of -1 stays as it is.
  kind: view
  shape: expand
  derivative: {self: grad}

- op: "aten::permute(Tensor(a) self, int[] dims) -> Tensor(a)"
  doc: Reorders the dimensions.
  kind: view
  shape: permute
  derivative: {self: "derive::permute(grad, dims)"}

- op: "aten::transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)"
  doc: Swaps two dimensions.
  kind: view
  shape: transpose
  derivative: {self: "transpose(grad, dim0, dim1)"}

- op: "aten::t(Tensor(a) self) -> Tensor(a)"
  doc: Transposes a matrix.
  kind: view
  shape: t
  derivative: {self: t(grad)}

- op: "aten::unsqueeze(Tensor(a) self, int dim) -> Tensor(a)"
  doc: Adds a dimension of size 1.
  kind: view
  shape: unsqueeze
  derivative: {self: "squeeze(grad, dim)"}

- op: "aten::squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)"
  doc: Drops those of the given dimensions whose size is 1.
  kind: view
  shape: squeeze
  derivative: {self: "reshape(grad, self.sym_sizes())"}

- op: "aten::squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)"
  doc: Drops a dimension if its size is 1.
  kind: view
  shape: squeeze
  derivative: {self: "reshape(grad, self.sym_sizes())"}

- op: "aten::squeeze(Tensor(a) self) -> Tensor(a)"
  doc: Drops every dimension of size 1.
  decompose: cpp

- op: "aten::select.int(Tensor(a) self, int dim, SymInt index) -> Tensor(a)"
  doc: One position along a dimension, which is dropped.
  kind: view
  shape: select
  derivative: {self: "select_backward(grad, self.sym_sizes(), dim, index)"}

- op: "aten::slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) -> Tensor(a)"
  doc: A range along a dimension. Negative bounds count from the end, and bounds past it are cut back.
  kind: view
  shape: slice
  derivative:
    self: >
      slice_backward(grad, self.sym_sizes(), dim, start.value_or(0),
      end.value_or(self.sym_size(dim)), step)

- op: "aten::slice_scatter(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) -> Tensor"
  doc: >
    A copy of `self` with `src` in place of a slice. It has the strides and the storage offset of
    `self`, unless a stride of 0 repeats elements.
  decompose: cpp
  whole: true
  derivative:
    self: slice_scatter(grad, zeros(src.sym_sizes(), grad.dtype()), dim, start, end, step)
    src: slice(grad, dim, start, end, step)

- op: "aten::select_scatter(Tensor self, Tensor src, int dim, SymInt index) -> Tensor"
  doc: The same for `select`.
  decompose: cpp
  whole: true
  derivative:
    self: select_scatter(grad, zeros(src.sym_sizes(), grad.dtype()), dim, index)
    src: select(grad, dim, index)

- op: "aten::as_strided_scatter(Tensor self, Tensor src, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor"
  doc: The same for `as_strided`. No stride of 0 may repeat elements of `self`.
  decompose: cpp
  whole: true
  derivative:
    self: >
      derive::without(grad, {self.sym_sizes(), self.sym_strides(), self.sym_storage_offset()},
      {size, stride, storage_offset.value_or(self.sym_storage_offset())})
    src: >
      derive::restride(grad, {self.sym_sizes(), self.sym_strides(), self.sym_storage_offset()},
      {size, stride, storage_offset.value_or(self.sym_storage_offset())})
  derivative_uses: [where, eq, scatter_add, arange, div]

- op: "aten::slice_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt start, SymInt end, SymInt step) -> Tensor"
  doc: "The gradient of `slice`: zeros, with `grad_output` in the slice."
  decompose: cpp
  whole: true
  derivative: {grad_output: "slice(grad, dim, start, end, step)"}

- op: "aten::select_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt index) -> Tensor"
  doc: The same for `select`.
  decompose: cpp
  whole: true
  derivative: {grad_output: "select(grad, dim, index)"}
