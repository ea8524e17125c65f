#include "recorded_case.hpp"

#include <algorithm>
#include <fstream>

namespace opdock::test {
namespace {

Tensor tensor_in(const Json& tensor, const std::vector<Value>& earlier) {
  if (tensor.is_null()) return {};
  const Dims sizes = sizes_in(tensor);
  const Dims strides = strides_in(tensor);
  const int64_t offset = tensor.value("offset", 0);
  if (tensor.contains("view_of")) {
    return make_view(earlier.at(tensor["view_of"]).tensor(), sizes, strides, offset);
  }

  int64_t reach = offset;
  if (std::ranges::count(sizes, 0) == 0) {
    ++reach;
    for (size_t d = 0; d < sizes.size(); ++d) reach += (sizes[d] - 1) * strides[d];
  }
  const DType dtype = dtype_in(tensor);
  const Json& values = tensor[name(dtype)];
  const int64_t count = std::max<int64_t>({1, reach, std::ssize(values)});
  const Tensor storage = allocate_tensor(count, dtype);
  auto* bytes = static_cast<char*>(storage.mutable_data());
  for (int64_t i = 0; i < count; ++i) {
    const Scalar value = values.empty() ? 0 : number_in(values[i % values.size()]);
    value.store(bytes + (i * element_size(dtype)), dtype);
  }
  return make_view(storage, sizes, strides, offset);
}

MemoryFormat format_in(const Json& text) {
  static const std::map<std::string, MemoryFormat> formats = {
      {"contiguous_format", MemoryFormat::kContiguous},
      {"preserve_format", MemoryFormat::kPreserve},
      {"channels_last", MemoryFormat::kChannelsLast},
      {"channels_last_3d", MemoryFormat::kChannelsLast3d}};
  return formats.at(text);
}

Value value_in(const Json& arg, Type type, const std::vector<Value>& earlier) {
  if (arg.is_null()) return {};
  if (arg.is_object()) return tensor_in(arg, earlier);
  switch (type) {
    case Type::kTensorList: {
      std::vector<Tensor> tensors;
      for (const Json& item : arg) tensors.push_back(tensor_in(item, earlier));
      return Value(ValueRef(TensorList(tensors)));
    }
    case Type::kIntList:
      return Value(ValueRef(IntList(arg.get<std::vector<int64_t>>())));
    case Type::kString:
      return Value(ValueRef(arg.get<std::string_view>()));
    case Type::kDType:
      return Value(ValueRef(parse_dtype(arg.get<std::string_view>()).value()));
    case Type::kLayout:
      return Value(ValueRef(Layout::kStrided));
    case Type::kDevice:
      return Value(ValueRef(kHost));
    case Type::kMemoryFormat:
      return Value(ValueRef(format_in(arg)));
    default:
      return Value(ValueRef(number_in(arg)));
  }
}

}  // namespace

std::filesystem::path recording_folder() {
  const char* other = std::getenv("OPDOCK_PYTORCH_VALUES");
  return other != nullptr ? other : COMMITTED_VALUES;
}

std::vector<std::string> recorded_families() {
  std::vector<std::string> families;
  for (const auto& file : std::filesystem::directory_iterator(recording_folder())) {
    if (file.path().extension() == ".jsonl") families.push_back(file.path().stem());
  }
  std::ranges::sort(families);
  return families;
}

std::vector<Json> recorded_cases(const std::string& family) {
  std::ifstream file(recording_folder() / (family + ".jsonl"));
  std::vector<Json> cases;
  for (std::string line; std::getline(file, line);) cases.push_back(Json::parse(line));
  return cases;
}

std::string operator_name(const Json& recorded) {
  return "aten::" + recorded["op"].get<std::string>();
}

DType dtype_in(const Json& tensor) {
  for (const DType dtype : kDTypes) {
    if (tensor.contains(name(dtype))) return dtype;
  }
  throw std::runtime_error("a recorded tensor has no dtype: " + tensor.dump());
}

Scalar number_in(const Json& number) {
  if (number.is_string()) return std::stod(number.get<std::string>());
  if (number.is_boolean()) return number.get<bool>();
  return number.is_number_float() ? Scalar(number.get<double>()) : Scalar(number.get<int64_t>());
}

Dims sizes_in(const Json& tensor) { return IntList(tensor["sizes"].get<std::vector<int64_t>>()); }

Dims strides_in(const Json& tensor) {
  if (tensor.contains("strides")) return IntList(tensor["strides"].get<std::vector<int64_t>>());
  const Dims sizes = sizes_in(tensor);
  Dims strides(sizes.size(), 1);
  for (size_t d = sizes.size(); d-- > 1;) {
    strides[d - 1] = strides[d] * std::max<int64_t>(sizes[d], 1);
  }
  return strides;
}

std::vector<Value> arguments_of(const Json& recorded, const Operator& op) {
  std::vector<Value> args;
  for (const Json& arg : recorded["args"]) {
    args.push_back(value_in(arg, op.schema().arguments[args.size()].type, args));
  }
  return args;
}

}  // namespace opdock::test
