// The derivatives that the schemas declare, as the generator writes them and autograd reads them.
#pragma once

#include <opdock/geometry.hpp>
#include <opdock/operator.hpp>

namespace opdock {

/// What is kept of a tensor whose elements no formula reads. It borrows its numbers: the sizes and
/// then, if a formula reads them, the strides and the offset.
class Outline {
 public:
  /// That of None.
  Outline() = default;
  Outline(const SymInt* numbers, int64_t rank, DType dtype, Device device = kNoDevice)
      : numbers_(numbers), device_(device), rank_(static_cast<uint16_t>(rank)), dtype_(dtype) {}

  bool defined() const { return numbers_ != nullptr; }
  DType dtype() const { return dtype_; }
  /// kNoDevice for a part of a storage, whose gradient stays where it is.
  Device device() const { return device_; }
  int64_t dim() const { return rank_; }
  SymIntList sym_sizes() const { return {numbers_, rank_}; }
  SymIntList sym_strides() const { return {numbers_ + rank_, rank_}; }
  SymInt sym_storage_offset() const { return numbers_[2 * dim()]; }
  /// A negative `d` counts from the end.
  OPDOCK_API SymInt sym_size(int64_t d) const;
  SymInt sym_numel() const { return product_of(sym_sizes()); }
  Geometry geometry() const { return {sym_sizes(), sym_strides(), sym_storage_offset()}; }

 private:
  const SymInt* numbers_ = nullptr;
  Device device_ = kNoDevice;
  uint16_t rank_ = 0;
  DType dtype_ = kFloat32;
};

/// A set of a call's arguments or results, with a bit for each position.
using Positions = uint16_t;

constexpr bool has_position(Positions set, size_t position) { return (set >> position & 1U) != 0; }

/// A recorded call, as a formula sees it. The lists go by position, and of the tensors they hold
/// only those that the formula reads.
struct RecordedCall {
  const Tensor& grad;  ///< of the first result
  const ValueRef* args;
  const Outline* outlines;
  const ValueRef* results;
  Positions wanted;
  const void* context;  ///< the formula's
};

struct Formula {
  Positions gives;          ///< the arguments whose gradients it computes
  Positions reads;          ///< the arguments whose elements it reads
  Positions reads_layout;   ///< the outlines whose strides or offset it reads
  Positions reads_results;  ///< the results that it reads
  /// Sets `gradients[position]`. One may be left undefined, for zeros, and may have another dtype
  /// or sizes that its argument broadcasts to.
  void (*run)(const RecordedCall& call, Tensor* gradients);
  const void* context = nullptr;  ///< for one that is interpreted
};

struct Derivative {
  const Operator* op;
  ListRef<Formula> formulas;  ///< empty if the result has no gradient
  std::string_view file;
  uint32_t line;
  ListRef<const Operator*> uses = {};  ///< as in a Schema, for the formulas
};

/// Null if the operator's schema declares none. A variant has none of its own.
OPDOCK_API const Derivative* find_derivative(const Operator& op);

/// For generated code. `derivative` must live as long as the process.
OPDOCK_API void define_derivative(const Derivative& derivative);

}  // namespace opdock
