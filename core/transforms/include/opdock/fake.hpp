// Tensors that have sizes, strides and a dtype, and no elements.
#pragma once

#include <opdock/shape_env.hpp>
#include <opdock/tensor.hpp>
#include <opdock/thread_state.hpp>

#include <unordered_map>

namespace opdock {

/// For a scope, every call on this thread gives fake results, factories included. A write to a real
/// tensor counts in its version and leaves its elements alone.
class FakeMode {
 private:
  KeyScope key_{Key::kFake};
};

/// A fake tensor over a new storage that is just large enough.
OPDOCK_API Tensor make_fake(SymIntList sizes, SymIntList strides, SymInt offset, DType dtype);

/// The strides of `example` as multiples of `sizes`, which stand for its own. They keep its order
/// of dimensions, and a tensor with no gaps has none at other sizes.
OPDOCK_API SymDims strides_like(const RawTensor& example, SymIntList sizes);

/// Makes fakes with the dtypes, sizes, strides and offsets of tensors. Those that share a storage
/// get fakes that do, and a tensor that comes again gets the same fake.
class OPDOCK_API FakeConverter {
 public:
  /// With an env, each dynamic dimension gets a new symbol in it, whatever other sizes equal it.
  explicit FakeConverter(std::shared_ptr<ShapeEnv> env = nullptr) : env_(std::move(env)) {}

  /// With an env, every dimension whose size is not 0 is dynamic.
  Tensor operator()(const Tensor& tensor);
  Tensor operator()(const Tensor& tensor, IntList dynamic_dims);

 private:
  struct Converted {
    Tensor original;  ///< so that no other tensor gets its address
    Tensor fake;
    uint32_t dynamic;
  };

  Tensor convert(const Tensor& tensor, uint32_t dynamic);

  std::shared_ptr<ShapeEnv> env_;
  std::unordered_map<const TensorImpl*, Converted> tensors_;
  std::unordered_map<uint64_t, Tensor> storages_;
};

inline Tensor to_fake(const Tensor& tensor) { return FakeConverter()(tensor); }

}  // namespace opdock
