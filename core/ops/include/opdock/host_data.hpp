// Tensors from a program's own numbers. Modes and traces see each as a call of aten::lift_fresh.
#pragma once

#include <opdock/tensor.hpp>

namespace opdock {

/// A contiguous tensor with a copy of `count` elements, on the default device.
OPDOCK_API Tensor from_elements(const void* elements, size_t count, IntList sizes, DType dtype);

template <class T>
Tensor tensor(ListRef<T> elements, IntList sizes) {
  return from_elements(elements.data(), elements.size(), sizes, dtype_of<T>());
}

template <class T>
Tensor tensor(std::initializer_list<T> elements) {
  return tensor<T>(elements, static_cast<int64_t>(elements.size()));
}

}  // namespace opdock
