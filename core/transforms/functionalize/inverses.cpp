#include "inverses.hpp"

#include <opdock/ops.hpp>
#include <opdock/shape/symbolic.hpp>

namespace opdock {
namespace {

namespace aten = ops::aten;

enum class Inverse : uint8_t {
  kNone,
  kSame,
  kReshape,
  kAgain,
  kPermute,
  kSelect,
  kSlice,
  kBitcast
};

Inverse inverse_of(const Operator& view) {
  static const std::pair<const Operator*, Inverse> kKnown[] = {
      {&aten::alias, Inverse::kSame},           {&aten::detach, Inverse::kSame},
      {&aten::lift_fresh, Inverse::kSame},      {&aten::view, Inverse::kReshape},
      {&aten::unsqueeze, Inverse::kReshape},    {&aten::squeeze_dim, Inverse::kReshape},
      {&aten::squeeze_dims, Inverse::kReshape}, {&aten::t, Inverse::kAgain},
      {&aten::transpose_int, Inverse::kAgain},  {&aten::permute, Inverse::kPermute},
      {&aten::select_int, Inverse::kSelect},    {&aten::slice_Tensor, Inverse::kSlice},
      {&aten::view_dtype, Inverse::kBitcast}};
  for (const auto& [op, inverse] : kKnown) {
    if (op == &view) return inverse;
  }
  return Inverse::kNone;
}

/// Calls `op` with these tensors in place of the view's one.
Tensor call_with(const Operator& op, std::vector<ValueRef> tensors, std::span<const Value> args) {
  for (const Value& arg : args.subspan(1)) tensors.push_back(arg.ref());
  return op.call(tensors)[0].tensor();
}

Dims inverted(IntList order) {
  Dims inverse(order.size(), 0);
  for (size_t d = 0; d < order.size(); ++d) {
    inverse[shape::wrap_dim(order[d], std::ssize(order))] = static_cast<int64_t>(d);
  }
  return inverse;
}

bool always_equal(SymInt a, SymInt b) { return SymInt::always(SymOp::kEq, a, b); }

}  // namespace

bool has_inverse(const Operator& view) { return inverse_of(view) != Inverse::kNone; }

Tensor invert(const Operator& view, std::span<const Value> args, const Tensor& value,
              SymIntList parent_sizes, const std::function<Tensor()>& parent) {
  switch (inverse_of(view)) {
    case Inverse::kReshape:
      return reshape(value, parent_sizes);
    case Inverse::kAgain:
      return call_with(view, {value}, args);
    case Inverse::kPermute:
      return permute(value, inverted(args[1].ref().ints()));
    case Inverse::kSelect:
      return call_with(aten::select_scatter, {parent(), value}, args);
    case Inverse::kSlice:
      return call_with(aten::slice_scatter, {parent(), value}, args);
    case Inverse::kBitcast:
      return opdock::view(to(value, args[1].ref().dtype()), parent().dtype());
    default:
      return value;
  }
}

bool same_layout(const Tensor& a, const Tensor& b) {
  bool same = a.dtype() == b.dtype() && a.dim() == b.dim() &&
              always_equal(a.sym_storage_offset(), b.sym_storage_offset());
  for (int64_t d = 0; same && d < a.dim(); ++d) {
    same = always_equal(a.sym_size(d), b.sym_size(d)) &&
           (always_equal(a.sym_size(d), 1) || always_equal(a.sym_stride(d), b.sym_stride(d)));
  }
  return same;
}

Tensor laid_out_like(const Tensor& old, const Tensor& value) {
  if (same_layout(old, value)) return value;
  if (shape::Symbolic(old).is_contiguous() && always_equal(old.sym_storage_offset(), 0))
    return copy(old, value);
  // These keep gaps and an offset too.
  return old.dim() > 0 ? slice_scatter(old, value) : as_strided_scatter(old, value, {}, {});
}

}  // namespace opdock
