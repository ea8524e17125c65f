#include "region.hpp"

#include <opdock/derive/views.hpp>
#include <opdock/ops.hpp>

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

 private:
  void backward(const Step& step) override {
    step.gradients[0] =
        derive::restride(step.grads[0], place.geometry(), inputs()[0].outline.geometry());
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

bool Region::has_every_element_of(const Region& other) const {
  SymInt count = 1;
  for (size_t d = sizes.size(); d-- > 0; count *= sizes[d]) {
    const bool dense =
        SymInt::always(SymOp::kEq, strides[d], count) || SymInt::always(SymOp::kEq, sizes[d], 1);
    if (!dense) return false;
  }
  return SymInt::always(SymOp::kLe, offset, other.offset) &&
         SymInt::always(SymOp::kLe, other.geometry().reach(), offset + count);
}

Edge Contents::read(const Region& place) const {
  if (!edge) return {};
  auto [node, result] =
      Node::make<Read>({.inputs = 1, .bytes = bytes_for(region) + bytes_for(place)});
  node->add_input(edge, keep_region(*node, region, dtype));
  node->place = keep_region(*node, place, dtype);
  return std::move(result);
}

void Contents::write(const Region& place, const Edge& value) {
  if (!edge || place.is_same(region)) {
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
