// oneDNN's matmul and convolution primitives: their cache, their threads and their packed weights.
#pragma once

#include <oneapi/dnnl/dnnl.h>

#include <memory>

#include "view.hpp"

namespace opdock::onednn {

/// Throws unless oneDNN reports success.
void check(dnnl_status_t status);

/// The CPU engine, made on first use.
dnnl_engine_t engine();

/// What oneDNN takes operands of this dtype in: bfloat16 where the CPU multiplies it, and otherwise
/// float32. Sums and results are always float32. `depth` is the number of channels or columns that
/// a sum runs over.
DType operand_type(DType dtype, int64_t depth);

/// The bytes that tell one cached state from another.
class Key {
 public:
  enum Kind { kMatmul, kConvolution, kWeightGradient, kPackedWeights };

  explicit Key(Kind kind) { add(kind); }
  Key& add(int64_t number) {
    numbers_[count_++] = number;
    return *this;
  }
  Key& add(Ints numbers);
  /// Its dtype, sizes and strides.
  Key& add(const View& view);

  const void* data() const { return numbers_; }
  size_t bytes() const { return count_ * sizeof(int64_t); }

 private:
  size_t count_ = 0;
  int64_t numbers_[96];  // enough for four tensors of six dimensions, and their attributes
};

/// The memory descriptors and attributes to make a primitive descriptor from.
struct Descriptors {
  const_dnnl_memory_desc_t source;
  const_dnnl_memory_desc_t weights;
  const_dnnl_memory_desc_t bias;  ///< null if there is none
  const_dnnl_memory_desc_t result;
  dnnl_primitive_attr_t attributes;
};

enum class Weights {
  kPacked,   ///< are read in a layout of oneDNN's choice
  kInPlace,  ///< are read where they lie
  kFilled,   ///< receive their own gradient, which the primitive makes from the source and `result`
};

/// One call of a primitive. The source, bias and result are already in layouts that it takes.
struct Operands {
  const View& source;
  const View& weights;  ///< of any floating dtype and strides
  const View* bias;
  const View& result;
  /// The tensor that `weights` looks into. If it is constant, the weights are packed only once.
  In weights_owner;
  Weights use;
};

using Describe = dnnl_status_t (*)(const void* context, const Descriptors&, dnnl_primitive_desc_t*);

/// Runs the primitive that `describe` specifies. `key` holds all that `describe` depends on besides
/// the operands. It returns false, having done nothing, if oneDNN has no tuned code for the case.
bool run_primitive(const Call& call, Key& key, const Operands& operands, Describe describe,
                   const void* context);

/// The same, with `describe(descriptors, &primitive_descriptor)`.
template <class F>
bool run_primitive(const Call& call, Key& key, const Operands& operands, const F& describe) {
  const Describe erased = [](const void* f, const Descriptors& from, dnnl_primitive_desc_t* to) {
    return (*static_cast<const F*>(f))(from, to);
  };
  return run_primitive(call, key, operands, erased, &describe);
}

/// Owns one of oneDNN's objects.
template <class Object, dnnl_status_t (*Destroy)(Object*)>
using Handle = std::unique_ptr<Object, std::integral_constant<decltype(Destroy), Destroy>>;

/// The object that `create(&object, args...)` makes.
template <class Owner, class Create, class... Args>
Owner make(Create create, Args... args) {
  typename Owner::pointer object = nullptr;
  check(create(&object, args...));
  return Owner(object);
}

}  // namespace opdock::onednn
