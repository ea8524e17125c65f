#include "replay.hpp"

#include <opdock/autograd.hpp>
#include <opdock/describe.hpp>

#include <array>
#include <cmath>
#include <cstring>

namespace opdock::test {
namespace {

/// How far the element at a row-major position is from the first, in bytes.
int64_t byte_offset(const Tensor& tensor, int64_t position) {
  int64_t offset = 0;
  for (int64_t d = tensor.dim(); d-- > 0; position /= tensor.size(d)) {
    offset += position % tensor.size(d) * tensor.stride(d);
  }
  return offset * element_size(tensor.dtype());
}

/// An argument's storage, with zeros for the elements that the operator may write.
std::string guarded_bytes(const Tensor& tensor, TensorList written) {
  std::string bytes(static_cast<const char*>(tensor.abi().dl.data), tensor.abi().storage->bytes);
  for (const Tensor& each : written) {
    for (int64_t i = 0; each.shares_storage(tensor) && i < each.numel(); ++i) {
      std::memset(&bytes[each.abi().dl.byte_offset + byte_offset(each, i)], 0,
                  element_size(each.dtype()));
    }
  }
  return bytes;
}

std::vector<std::string> guarded_bytes(const Operator& op, const std::vector<ValueRef>& args) {
  std::vector<Tensor> written;
  for (size_t i = 0; i < args.size(); ++i) {
    if (args[i].type() == Type::kTensor && writes(op, args, i)) written.push_back(args[i].tensor());
  }
  std::vector<std::string> storages;
  for (const ValueRef& arg : args) {
    if (arg.type() == Type::kTensor) storages.push_back(guarded_bytes(arg.tensor(), written));
  }
  return storages;
}

bool agree(Scalar got, Scalar wanted, const Json& within) {
  if (!got.is_floating()) return got.to_int() == wanted.to_int();
  const double a = got.to_double();
  const double b = wanted.to_double();
  if (std::isnan(b)) return std::isnan(a);
  if (within.is_null() || std::isinf(b)) return a == b && std::signbit(a) == std::signbit(b);
  return std::abs(a - b) <=
         std::max(within[0].get<double>() * std::abs(b), within[1].get<double>());
}

std::string compare_elements(const Tensor& got, const Json& values, const Json& within) {
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const Scalar value =
        Scalar::load(static_cast<const char*>(got.data()) + byte_offset(got, i), got.dtype());
    if (!agree(value, number_in(values[i]).rounded_to(got.dtype()), within)) {
      return "element " + std::to_string(i) + " is " + describe(value) + ", not " +
             values[i].dump();
    }
  }
  return "";
}

std::string compare_values(const Tensor& got, const Json& wanted, const Json& within) {
  const DType dtype = dtype_in(wanted);
  if (got.dtype() != dtype) return "another dtype: " + describe(got);
  if (got.sizes() != sizes_in(wanted).list()) return "other sizes: " + describe(got);
  const std::string found = compare_elements(got, wanted[name(dtype)], within);
  return found.empty() ? "" : "another value: " + found;
}

std::string compare_layout(const Tensor& got, const Json& wanted,
                           const std::vector<ValueRef>& args) {
  const auto shared = std::ranges::find_if(args, [&](const ValueRef& arg) {
    return arg.type() == Type::kTensor && arg.tensor().shares_storage(got);
  });
  if (shared - args.begin() != wanted.value("view_of", std::ssize(args))) {
    return shared == args.end() ? "a copy where PyTorch has a view" : "a view of another storage";
  }
  if (got.numel() == 0) return "";
  if (got.storage_offset() != wanted.value("offset", 0)) {
    return "another offset: " + std::to_string(got.storage_offset());
  }
  const Dims strides = strides_in(wanted);
  for (int64_t d = 0; d < got.dim(); ++d) {
    if (got.size(d) > 1 && got.stride(d) != strides[d]) {
      return "other strides: " + describe_list(got.strides());
    }
  }
  return "";
}

/// The gradient that the recorder gave the result.
Tensor seed_for(const Tensor& result) {
  constexpr std::array kSeed{1.0, -0.5, 2.0, 0.25, -1.5};
  Tensor seed = allocate_tensor(result.sizes(), result.dtype());
  auto* bytes = static_cast<char*>(seed.mutable_data());
  for (int64_t i = 0; i < seed.numel(); ++i) {
    Scalar(kSeed[i % kSeed.size()]).store(bytes + byte_offset(seed, i), seed.dtype());
  }
  return seed;
}

std::string compare_gradients(const Json& recorded, const Operator& op,
                              const std::vector<ValueRef>& args) try {
  const Json& wanted = recorded["gradients"];
  std::vector<std::string> names;
  std::vector<Tensor> leaves;
  for (size_t i = 0; i < args.size(); ++i) {
    if (!wanted.contains(op.schema().arguments[i].name)) continue;
    names.emplace_back(op.schema().arguments[i].name);
    leaves.push_back(set_requires_grad(args[i].tensor()));
  }
  const Tensor result = op.call(args)[0].tensor();
  const std::vector<Tensor> gradients = grad(result, leaves, {.grad_outputs = {seed_for(result)}});
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string found =
        describe(gradients[i]) != describe(leaves[i])
            ? describe(gradients[i])
            : compare_elements(gradients[i], wanted[names[i]], recorded["gradients_within"]);
    if (!found.empty()) return "another gradient of " + names[i] + ": " + found;
  }
  return "";
} catch (const Error& error) {
  return std::string("no gradient: ") + error.what();
}

}  // namespace

std::string disagreement(const Json& recorded) {
  const Operator* op = find_operator(operator_name(recorded));
  if (op == nullptr) return "no such operator";
  const std::vector<Value> owned = arguments_of(recorded, *op);
  std::vector<ValueRef> args(owned.size());
  std::ranges::transform(owned, args.begin(), &Value::ref);

  const std::vector<std::string> before = guarded_bytes(*op, args);
  std::vector<Value> results;
  try {
    results = op->call(args);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInternal) return std::string("a failure: ") + error.what();
    return recorded.contains("refused") ? "" : std::string("a refusal: ") + error.what();
  }
  if (guarded_bytes(*op, args) != before) return "a write outside the results";
  if (recorded.contains("refused")) {
    return "a result where PyTorch refuses: " + recorded["refused"].get<std::string>();
  }

  const Json& wanted = recorded["results"];
  if (results.size() != wanted.size()) return "another number of results";
  const Json within = recorded.value("within", Json());
  std::string found;
  for (size_t i = 0; i < results.size() && found.empty(); ++i) {
    found = compare_values(results[i].tensor(), wanted[i], within);
  }
  for (size_t i = 0; i < results.size() && found.empty(); ++i) {
    found = compare_layout(results[i].tensor(), wanted[i], args);
  }
  return found.empty() && recorded.contains("gradients") ? compare_gradients(recorded, *op, args)
                                                         : found;
}

}  // namespace opdock::test
