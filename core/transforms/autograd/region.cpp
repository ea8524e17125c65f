#include "region.hpp"

#include <opdock/derive/views.hpp>
#include <opdock/ops.hpp>
#include <opdock/shape/layout.hpp>

#include <algorithm>

namespace opdock::autograd {
namespace {

/// The run of elements that holds both.
Region span_of(const Region& a, const Region& b) {
  Region span;
  span.offset = sym_min(a.offset, b.offset);
  span.sizes.push_back(
      sym_max(sym_max(a.geometry().reach(), b.geometry().reach()) - span.offset, 0));
  span.strides.push_back(1);
  return span;
}

/// The number of elements, if they have no gaps in this order of dimensions, innermost first.
std::optional<SymInt> dense_count(const Region& region, IntList order) {
  SymInt count = 1;
  for (const size_t d : order) {
    if (SymInt::always(SymOp::kEq, region.sizes[d], 1)) continue;
    if (!SymInt::always(SymOp::kEq, region.strides[d], count)) return std::nullopt;
    count *= region.sizes[d];
  }
  return count;
}

size_t bytes_for(const Region& region) { return ((2 * region.sizes.size()) + 1) * sizeof(SymInt); }

Outline keep_region(Node& node, const Region& region, DType dtype) {
  const SymInt* numbers = node.keep(region.sizes.list());
  node.keep(region.strides.list());
  node.keep(ListRef(region.offset));
  return {numbers, static_cast<int64_t>(region.sizes.size()), dtype};
}

class Read final : public Node {
 public:
  std::string_view name() const override { return "a view"; }

  Outline place;
  bool reshapes = false;

 private:
  void backward(const Step& step) override {
    const Outline& whole = inputs()[0].outline;
    step.gradients[0] = reshapes
                            ? reshape(step.grads[0], whole.sym_sizes())
                            : derive::restride(step.grads[0], place.geometry(), whole.geometry());
  }
};

/// Its inputs are a run of elements and the value that replaced some, and its output is the run.
class Write final : public Node {
 public:
  std::string_view name() const override { return "a write to a view"; }

 private:
  void backward(const Step& step) override {
    const Tensor run = contiguous(step.grads[0]);
    const Outline& place = inputs()[1].outline;
    const SymInt offset = place.sym_storage_offset() - inputs()[0].outline.sym_storage_offset() +
                          run.sym_storage_offset();
    if (step.wanted[0] != 0) {
      step.gradients[0] = as_strided_scatter(run, zeros(place.sym_sizes(), run.dtype()),
                                             place.sym_sizes(), place.sym_strides(), offset);
    }
    if (step.wanted[1] != 0) {
      step.gradients[1] = as_strided(run, place.sym_sizes(), place.sym_strides(), offset);
    }
  }
};

}  // namespace

bool Region::is_same(const Region& other) const {
  return offset.bits() == other.offset.bits() &&
         SymIntList(sizes.list()).bits() == SymIntList(other.sizes.list()).bits() &&
         SymIntList(strides.list()).bits() == SymIntList(other.strides.list()).bits();
}

bool Region::fills_span_of(const Region& other) const {
  Dims order = shape::row_major_order(sizes.size());
  std::ranges::sort(order, {}, [&](size_t d) { return strides[d].hint(); });
  const std::optional<SymInt> count = dense_count(*this, order);
  return count && SymInt::always(SymOp::kLe, offset, other.offset) &&
         SymInt::always(SymOp::kLe, other.geometry().reach(), offset + *count);
}

bool Region::is_reshape_of(const Region& other) const {
  const auto own = dense_count(*this, shape::row_major_order(sizes.size()));
  const auto others = dense_count(other, shape::row_major_order(other.sizes.size()));
  return is_same(other) || (own && others && SymInt::always(SymOp::kEq, *own, *others) &&
                            SymInt::always(SymOp::kEq, offset, other.offset));
}

Edge Contents::read(const Region& place) const {
  if (!edge) return {};
  auto [node, result] =
      Node::make<Read>({.inputs = 1, .bytes = bytes_for(region) + bytes_for(place)});
  node->add_input(edge, keep_region(*node, region, dtype));
  node->place = keep_region(*node, place, dtype);
  node->reshapes = place.is_reshape_of(region);
  return std::move(result);
}

void Contents::write(const Region& place, const Edge& value) {
  if (!edge || place.is_same(region) || place.fills_span_of(region)) {
    edge = value;
    region = place;
    return;
  }
  const Region span = span_of(region, place);
  Edge before = span.is_same(region) ? edge : read(span);
  auto [node, result] =
      Node::make<Write>({.inputs = 2, .bytes = bytes_for(span) + bytes_for(place)});
  node->add_input(std::move(before), keep_region(*node, span, dtype));
  node->add_input(value, keep_region(*node, place, dtype));
  edge = std::move(result);
  region = span;
}

}  // namespace opdock::autograd
