// Making subclass tensors, taking them apart, and their default behaviour.
#include <opdock/describe.hpp>
#include <opdock/device.hpp>
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>

#include <typeinfo>

#include "record.hpp"

namespace opdock {
namespace {

template <class Replace>
void replace_results(std::span<Value> results, const Replace& replace) {
  for (Value& result : results) {
    const ValueRef given = result.ref();
    if (!given.is_none()) result = map_tensors(given, replace);
  }
}

/// The first tensor among the arguments that passes, or null.
template <class Test>
const Tensor* find_argument(ListRef<ValueRef> args, const Test& test) {
  const Tensor* found = nullptr;
  for (const ValueRef& arg : args) {
    for_each_tensor(arg, [&](const Tensor& tensor) {
      if (found == nullptr && test(tensor)) found = &tensor;
    });
  }
  return found;
}

std::vector<Tensor> parts_of(const SubclassRecord& record) {
  std::vector<Tensor> parts = record.handler->inner();
  if (record.plain.defined()) parts.insert(parts.begin(), record.plain);
  return parts;
}

void add_leaves(const Tensor& tensor, std::vector<Tensor>& leaves) {
  if (!tensor.defined()) return;
  const SubclassRecord* record = record_of(tensor);
  if (record == nullptr) {
    leaves.push_back(tensor);
    return;
  }
  for (const Tensor& part : parts_of(*record)) add_leaves(part, leaves);
}

Tensor rebuilt(const Tensor& tensor, const Tensor*& next_leaf) {
  if (!tensor.defined()) return tensor;
  const SubclassRecord* record = record_of(tensor);
  if (record == nullptr) return *next_leaf++;
  std::vector<Tensor> parts = parts_of(*record);
  for (Tensor& part : parts) part = rebuilt(part, next_leaf);
  return record->handler->rebuild(parts);
}

void require_tensor(const Tensor& tensor) {
  if (!tensor.defined()) fail("a subclass tensor cannot be made from None; give a tensor");
}

}  // namespace

void SubclassRecord::check_read(const Tensor& tensor) const {
  if (!plain.defined()) {
    fail("{} is a wrapper with no elements of its own; read its leaves_of() instead",
         describe(tensor));
  }
  plain.data();  // what watches the plain tensor's elements, such as a trace, watches these
}

Tensor with_record(Tensor outer, std::shared_ptr<Subclass> handler, Tensor plain) {
  if (handler == nullptr) fail("a subclass tensor needs a handler, and this one is null");
  outer.attach(std::make_unique<SubclassRecord>(std::move(handler), std::move(plain)));
  outer.impl()->keys = outer.impl()->keys | Key::kSubclass;
  return outer;
}

Tensor make_subclass(const Tensor& plain, std::shared_ptr<Subclass> handler) {
  require_tensor(plain);
  const OuterOnly scope;
  return with_record(detach(plain), std::move(handler), plain);
}

// The offset and the extent are `like`'s too, so that as_strided means the same for both.
Tensor make_wrapper(const Tensor& like, DType dtype, std::shared_ptr<Subclass> handler) {
  require_tensor(like);
  const int64_t extent =
      static_cast<int64_t>(like.abi().storage->bytes) / element_size(like.dtype());
  const UseDevice there(like.device());
  return with_record(make_fake_view(make_fake(extent, {}, dtype), like.sym_sizes(),
                                    like.sym_strides(), like.sym_storage_offset()),
                     std::move(handler));
}

Subclass* subclass_of(const Tensor& tensor) {
  const SubclassRecord* record = tensor.defined() ? record_of(tensor) : nullptr;
  return record != nullptr ? record->handler.get() : nullptr;
}

std::vector<Tensor> leaves_of(const Tensor& tensor) {
  std::vector<Tensor> leaves;
  add_leaves(tensor, leaves);
  return leaves;
}

Tensor with_leaves(const Tensor& tensor, TensorList leaves) {
  if (const size_t count = leaves_of(tensor).size(); count != leaves.size()) {
    fail("{} has {} leaves, and cannot be rebuilt around {}", describe(tensor), count,
         leaves.size());
  }
  const Tensor* next_leaf = leaves.data();
  return rebuilt(tensor, next_leaf);
}

Subclass::~Subclass() = default;

Tensor Subclass::rebuild(TensorList parts) {
  if (parts.size() != 1 || !inner().empty()) {
    fail("this subclass cannot be rebuilt around other tensors; override Subclass::rebuild");
  }
  return make_subclass(parts[0], shared_from_this());
}

bool Subclass::same_kind(const Subclass& other) const { return typeid(*this) == typeid(other); }

void Subclass::call_default(const Operator& op, ListRef<ValueRef> args,
                            std::span<Value> results) const {
  const auto plain_of = [&](const Tensor& tensor) {
    const SubclassRecord* record = record_of(tensor);
    if (record == nullptr || !same_kind(*record->handler)) return tensor;
    if (!record->plain.defined()) {
      fail(
          "{} is a wrapper with no elements of its own, and so has no default behaviour; call the "
          "operator on its inner tensors",
          describe(tensor));
    }
    return record->plain;
  };
  op.call(MappedArguments(args, plain_of), results);

  // The aliased argument goes first, since the call may have both an alias and its plain tensor.
  const int aliased = op.schema().aliased;
  const ListRef<ValueRef> sources = aliased >= 0 ? ListRef(args[aliased]) : args;
  replace_results(results.first(op.schema().results), [&](const Tensor& result) {
    const Tensor* source =
        find_argument(sources, [&](const Tensor& arg) { return plain_of(arg).is_same(result); });
    return source != nullptr ? *source : result;
  });
}

void Subclass::adopt(ListRef<ValueRef> args, std::span<Value> results) {
  replace_results(results, [&](const Tensor& result) {
    const bool given = find_argument(args, [&](const Tensor& arg) { return arg.is_same(result); });
    // With another kind in the call, this one may have had its turn further in already.
    bool has_kind = false;
    for (const SubclassRecord* layer = record_of(result);
         layer != nullptr && layer->plain.defined(); layer = record_of(layer->plain)) {
      has_kind |= same_kind(*layer->handler);
    }
    return given || has_kind ? result : make_subclass(result, shared_from_this());
  });
}

void DefaultBehaviour::dispatch(const Operator& op, ListRef<ValueRef> args,
                                std::span<Value> results) {
  handler_.call_default(op, args, results);
}

}  // namespace opdock
