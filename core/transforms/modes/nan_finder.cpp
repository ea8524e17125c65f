#include <opdock/describe.hpp>
#include <opdock/device.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/printer.hpp>
#include <opdock/nan_finder.hpp>
#include <opdock/subclass.hpp>

#include <algorithm>
#include <cstring>
#include <limits>

namespace opdock {
namespace {

/// Without its sign, a NaN's bits are greater than infinity's.
template <class Bits>
bool any_above(Bits infinity, const char* first, IntList sizes, IntList strides) {
  if (sizes.empty()) {
    Bits bits = 0;
    std::memcpy(&bits, first, sizeof bits);
    return (bits & (std::numeric_limits<Bits>::max() >> 1U)) > infinity;
  }
  const size_t rest = sizes.size() - 1;
  const int64_t count = strides[0] == 0 ? 1 : sizes[0];
  for (int64_t i = 0; i < count; ++i, first += strides[0] * sizeof(Bits)) {
    if (any_above(infinity, first, sizes.last(rest), strides.last(rest))) return true;
  }
  return false;
}

// Read in place: an operator would show in traces and profiles, and might fall back.
bool leaf_has_nan(const RawTensor& leaf) {
  if (leaf.numel() == 0 || !is_floating(leaf.dtype())) return false;
  if (!leaf.is_on_host()) return leaf_has_nan(transfer(leaf, kHost));
  const auto scan = [&](auto infinity) {
    const auto* first = static_cast<const char*>(leaf.address());
    if (leaf.is_contiguous()) return any_above(infinity, first, leaf.numel(), 1);
    return any_above(infinity, first, leaf.sizes(), leaf.strides());
  };
  switch (leaf.dtype()) {
    case kFloat16:
      return scan(uint16_t{0x7c00});
    case kBFloat16:
      return scan(uint16_t{0x7f80});
    case kFloat32:
      return scan(uint32_t{0x7f80'0000});
    case kFloat64:
      return scan(uint64_t{0x7ff0'0000'0000'0000});
    default:
      return false;
  }
}

enum class Found : uint8_t { kNothing, kUnknown, kNan };

/// A number is no excuse for a NaN: the call that is given one is what puts it in a tensor.
Found look_in(const ValueRef& value) {
  Found found = Found::kNothing;
  for_each_tensor(value, [&](const Tensor& tensor) {
    if (tensor.is_wrapped_number()) return;
    for (const Tensor& leaf : leaves_of(tensor)) {
      if (leaf.is_fake() || leaf.keys().has(Key::kFunctionalize))
        found = std::max(found, Found::kUnknown);
      else if (leaf_has_nan(leaf))
        found = Found::kNan;
    }
  });
  return found;
}

/// An `out` argument is not read, and often comes from `empty`.
bool reads_no_nan(const Operator& op, ListRef<ValueRef> args) {
  return std::ranges::all_of(args.first(plain_operator(op).schema().arguments.size()),
                             [](const ValueRef& arg) { return look_in(arg) == Found::kNothing; });
}

}  // namespace

void NanFinder::dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  std::vector<ValueRef> filled;
  for (size_t i = 0; i < args.size(); ++i) {
    if (writes(op, args, i)) filled.push_back(args[i]);
  }
  // Most calls give no NaN, so the inputs are read afterwards, unless they will have changed.
  const bool overwrites = !filled.empty();
  const bool excused = op.schema().kind == OpKind::kView || (overwrites && !reads_no_nan(op, args));
  op.call(args, results);
  if (excused) return;

  for (const Value& result : results.first(op.schema().results)) filled.push_back(result.ref());
  const auto has_nan = [](const ValueRef& value) { return look_in(value) == Found::kNan; };
  if (std::ranges::none_of(filled, has_nan) || (!overwrites && !reads_no_nan(op, args))) return;
  std::vector<std::string> operands;
  for (const ValueRef& arg : args) operands.push_back(ir::literal_text(arg));
  fail("the first NaN comes from {}", ir::call_text(op, operands));
}

}  // namespace opdock
