#pragma once

#include <opdock/signature.hpp>

namespace opdock {

/// The Schema of an operator that is defined at run time, and all that it refers to. It starts as
/// that of a kernel op that no plugin can serve.
class OwnedSchema {
 public:
  OwnedSchema(Signature signature, std::string origin)
      : signature_(std::move(signature)), origin_(std::move(origin)) {
    defaults_.reserve(signature_.parameters.size());
    for (const Parameter& p : signature_.parameters) arguments_.push_back(argument_of(p));
    for (const Parameter& p : signature_.other_results) results_.push_back(argument_of(p));
    schema = {.name = name_,
              .signature = text_,
              .kind = OpKind::kKernel,
              .arguments = arguments_,
              .results = signature_.results,
              .variant_of = nullptr,
              .dtypes = {},
              .kernel_signature = {},
              .kernel_hash = 0,
              .aliased = static_cast<int8_t>(signature_.aliased()),
              .other_results = results_,
              .origin = origin_};
  }
  OwnedSchema(const OwnedSchema&) = delete;
  OwnedSchema& operator=(const OwnedSchema&) = delete;

  Schema schema;

 private:
  static Value value_of(const Literal& literal) {
    return std::visit(
        []<class T>(const T& held) {
          if constexpr (std::is_same_v<T, std::monostate>) {
            return Value();
          } else if constexpr (std::is_same_v<T, std::string>) {
            return Value(std::string_view(held));
          } else {
            return Value(ValueRef(held));
          }
        },
        literal);
  }

  Argument argument_of(const Parameter& p) {
    const ValueRef value =
        p.default_value ? defaults_.emplace_back(value_of(parse_default(p))).ref() : ValueRef();
    return {p.name, p.type,         p.optional, p.alias, p.default_value.has_value(),
            value,  p.is_symbolic()};
  }

  const Signature signature_;
  const std::string origin_;
  const std::string name_ = signature_.name();
  const std::string text_ = signature_.text();
  std::vector<Value> defaults_;
  std::vector<Argument> arguments_;
  std::vector<Argument> results_;
};

}  // namespace opdock
