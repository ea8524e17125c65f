#include <opdock/decompositions.hpp>

namespace opdock {

Tensor decompose::softmax_int(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  return dtype ? _softmax(to(self, *dtype), dim, false) : _softmax(self, dim, false);
}

}  // namespace opdock
