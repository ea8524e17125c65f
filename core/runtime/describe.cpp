#include <opdock/describe.hpp>
#include <opdock/describe_symbolic.hpp>
#include <opdock/device.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>
#include <vector>

namespace opdock {

std::string describe_shape(IntList sizes) {
  if (sizes.size() == 1) return fmt::format("a vector of {}", sizes[0]);
  return sizes.empty() ? "a scalar" : fmt::to_string(fmt::join(sizes, "x"));
}

std::string describe_list(IntList items) { return fmt::format("[{}]", fmt::join(items, ", ")); }

std::string describe(const RawTensor& tensor) {
  if (!tensor.defined()) return "None";
  return fmt::format("{}{}", tensor.dtype(), describe_list(tensor.sym_sizes()));
}

std::string describe(const Scalar& scalar) {
  if (scalar.is_symbolic()) return describe(scalar.sym_int());
  if (scalar.is_floating()) return fmt::to_string(scalar.to_double());
  return scalar.is_bool() ? fmt::to_string(scalar.to_bool()) : fmt::to_string(scalar.to_int());
}

std::string describe(DTypeSet dtypes) {
  std::vector<std::string_view> names;
  for (const DType dtype : kDTypes) {
    if (dtypes.contains(dtype)) names.push_back(name(dtype));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  constexpr int64_t kMostShown = 16;
  stream << describe(tensor);
  if (!tensor.defined()) return stream;
  if (!tensor.is_on_host()) stream << " on " << describe(tensor.device());
  if (tensor.is_fake()) return stream << " fake";
  stream << " {";
  for (int64_t i = 0; i < std::min(tensor.numel(), kMostShown); ++i) {
    Dims index(tensor.sizes());
    int64_t rest = i;
    for (size_t d = index.size(); d-- > 0; rest /= tensor.sizes()[d]) {
      index[d] = rest % tensor.sizes()[d];
    }
    const Scalar element = tensor.at(index);
    const bool narrow = element.is_floating() && tensor.dtype() != kFloat64;
    stream << (i > 0 ? ", " : "")
           << (narrow ? fmt::to_string(static_cast<float>(element.to_double()))
                      : describe(element));
  }
  return stream << (tensor.numel() > kMostShown ? ", ...}" : "}");
}

}  // namespace opdock
