#include "example_call.hpp"

#include <opdock/device.hpp>

#include <algorithm>
#include <cstring>

namespace opdock {
namespace {

/// That of the tensors that Opdock allocates.
constexpr size_t kAlignment = 64;

size_t misalignment(const RawTensor& tensor) {
  if (tensor.is_fake() || !tensor.is_on_host()) return 0;
  return reinterpret_cast<uintptr_t>(tensor.abi().dl.data) % kAlignment;
}

/// The one element that routing reads: that of a tensor with no dimensions decides whether half
/// arithmetic runs in float32.
Scalar lone_element(const Tensor& tensor) {
  if (tensor.is_wrapped_number()) {
    const Scalar number = wrapped_value(tensor);
    return number.is_symbolic() ? Scalar(number.sym_int().hint()) : number;
  }
  if (tensor.dim() > 0 || tensor.is_fake() || !tensor.is_on_host()) return 0;
  return Scalar::load(tensor.address(), tensor.dtype());
}

Value at_example(const ValueRef& value) {
  if (value.type() == Type::kSymInt) return Value(ValueRef(value.sym_int().hint()));
  if (value.type() != Type::kSymIntList) return Value(value);
  std::vector<int64_t> hints;
  for (const SymInt item : value.sym_ints()) hints.push_back(item.hint());
  return Value(IntList(hints));
}

class Fingerprint {
 public:
  void add(const ValueRef& value) {
    put(value.type());
    switch (value.type()) {
      case Type::kTensor:
        return add(value.tensor());
      case Type::kTensorList:
        put(value.tensors().size());
        for (const Tensor& item : value.tensors()) add(ValueRef(item));
        return;
      case Type::kSymInt:
      case Type::kSymIntList:
        return add(at_example(value).ref());
      case Type::kIntList:
        return put_list(value.ints());
      case Type::kString:
        return put_list(value.text());
      case Type::kFloat:
        return put(value.real());
      default:
        return put(value.integer());
    }
  }

  std::string bytes;

 private:
  void add(const Tensor& tensor) {
    const RawTensor& raw = tensor;
    storages_.push_back(&raw.storage());
    put(std::ranges::find(storages_, &raw.storage()) - storages_.begin());
    put(raw.abi().storage->bytes);
    put(raw.is_constant());
    put(misalignment(raw));
    put(raw.dtype());
    put(raw.device());
    put_list(raw.sizes());
    put_list(raw.strides());
    put(raw.storage_offset());
    put(raw.is_wrapped_number());
    add(ValueRef(lone_element(tensor)));
  }

  template <class T>
  void put(T number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  template <class List>
  void put_list(List list) {
    put(list.size());
    for (const auto item : list) put(item);
  }

  std::vector<const Storage*> storages_;
};

}  // namespace

ExampleArguments::ExampleArguments(ListRef<ValueRef> args, const Backend* backend) {
  const auto place = [&](Device given) {
    return backend != nullptr ? serving_device(*backend, given) : given;
  };
  const auto replace = [&](const Tensor& tensor) {
    return stand_in(tensor, place(tensor.device()));
  };
  for (const ValueRef& arg : args) {
    if (arg.type() == Type::kDevice) {
      values_.emplace_back(ValueRef(place(arg.device())));
    } else {
      values_.push_back(arg.is_symbolic() ? at_example(arg) : map_tensors(arg, replace));
    }
  }
  for (const Value& value : values_) refs_.push_back(value.ref());
}

Tensor ExampleArguments::device_stand_in(const RawTensor& tensor, Device device) {
  auto found = std::ranges::find_if(memory_, [&](const auto& each) {
    return each.first == &tensor.storage() && each.second.dtype() == tensor.dtype();
  });
  if (found == memory_.end()) {
    const auto count =
        static_cast<int64_t>(tensor.abi().storage->bytes) / element_size(tensor.dtype());
    found = memory_.emplace(found, &tensor.storage(),
                            allocate_tensor(count, {}, tensor.dtype(), device));
    if (tensor.is_constant()) found->second.freeze();
  }
  return make_view(found->second, tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

Tensor ExampleArguments::stand_in(const Tensor& tensor, Device device) {
  if (tensor.is_wrapped_number()) return wrap(lone_element(tensor));
  if (!device.is_host()) return device_stand_in(tensor, device);
  const RawTensor& raw = tensor;
  auto found = std::ranges::find(memory_, &raw.storage(), &decltype(memory_)::value_type::first);
  if (found == memory_.end()) {
    const size_t bytes = raw.abi().storage->bytes;
    memory_.emplace_back(&raw.storage(),
                         allocate_tensor(static_cast<int64_t>(bytes + kAlignment), kUInt8));
    found = memory_.end() - 1;
  }
  const ExternalMemory memory{static_cast<char*>(found->second.address()) + misalignment(raw),
                              raw.abi().storage->bytes};
  Tensor result =
      from_memory(memory, raw.sizes(), raw.strides(), raw.storage_offset(), raw.dtype());
  if (result.numel() == 1) lone_element(tensor).store(result.address(), result.dtype());
  if (raw.is_constant()) result.freeze();
  return result;
}

std::string fingerprint(ListRef<ValueRef> args) {
  Fingerprint print;
  for (const ValueRef& arg : args) print.add(arg);
  return std::move(print.bytes);
}

}  // namespace opdock
