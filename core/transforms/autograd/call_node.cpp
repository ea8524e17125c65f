#include "call_node.hpp"

#include "history.hpp"

namespace opdock::autograd {
namespace {

/// With any None in a list.
TensorList tensors_of(const ValueRef& value) {
  if (value.type() == Type::kTensor) return value.tensor();
  return value.type() == Type::kTensorList ? value.tensors() : TensorList();
}

bool is_int_list(const ValueRef& value) {
  return value.type() == Type::kIntList || value.type() == Type::kSymIntList;
}

}  // namespace

bool Call::shares_storage(const Tensor& tensor, Positions among) const {
  for (size_t i = 0; i < args.size() && among >> i != 0; ++i) {
    if (!has_position(among, i)) continue;
    for (const Tensor& other : tensors_of(args[i])) {
      if (other.defined() && other.shares_storage(tensor)) return true;
    }
  }
  return false;
}

Node::Room CallNode::room_for(const Call& call, Needs needs) {
  Room room{.bytes = bytes_for(call.args)};
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ValueRef& value = call.args[i];
    if (is_int_list(value)) room.bytes += bytes_for(value.ints());
    if (value.type() == Type::kString) room.bytes += bytes_for(ListRef<char>(value.text()));
    for (const Tensor& tensor : tensors_of(value)) {
      ++room.inputs;
      if (has_position(needs.elements, i)) ++room.saved;
      room.bytes += bytes_for_outline(tensor);
      if (has_position(needs.layouts, i)) room.bytes += bytes_for_outline(tensor) + sizeof(SymInt);
    }
  }
  return room;
}

void CallNode::keep_arguments(const Call& call, Needs needs) {
  ValueRef* args = keep(call.args);
  args_ = args;
  saved_arguments_ = needs.elements;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ValueRef& value = call.args[i];
    if (value.type() == Type::kTensor || value.type() == Type::kTensorList) {
      args[i] = TensorList(nullptr, tensors_of(value).size());
      for (const Tensor& tensor : tensors_of(value)) keep_tensor(call, i, tensor, needs);
    } else if (is_int_list(value)) {
      args[i] = SymIntList(keep(value.sym_ints()), value.ints().size());
    } else if (value.type() == Type::kString) {
      args[i] = std::string_view(keep(ListRef<char>(value.text())), value.text().size());
    }
  }
}

void CallNode::keep_tensor(const Call& call, size_t position, const Tensor& tensor, Needs needs) {
  const Outline outline = keep_outline(tensor);
  if (has_position(needs.layouts, position)) {
    keep(tensor.sym_strides());
    keep(ListRef<SymInt>(tensor.sym_storage_offset()));
  }
  add_input(has_position(call.differentiable, position) ? history_of(tensor) : Edge(), outline);
  if (!has_position(needs.elements, position)) return;
  const bool overwritten = tensor.defined() && call.shares_storage(tensor, call.written);
  save(overwritten ? hidden_clone(tensor) : tensor);
}

}  // namespace opdock::autograd
