#include "definition.hpp"

#include <opdock/fail.hpp>
#include <opdock/signature.hpp>

#include <map>

#include "../registry.hpp"
#include "table.hpp"

namespace opdock {
namespace {

Value value_of(const Literal& literal) {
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

/// Owns all that a Schema refers to.
struct Definition {
  Definition(Signature parsed, std::string written)
      : signature(std::move(parsed)), origin(std::move(written)) {
    defaults.reserve(signature.parameters.size());
    for (const Parameter& p : signature.parameters) arguments.push_back(argument_of(p));
    for (const Parameter& p : signature.other_results) results.push_back(argument_of(p));
    schema = {.name = name,
              .signature = text,
              .kind = OpKind::kKernel,
              .arguments = arguments,
              .results = signature.results,
              .variant_of = nullptr,
              .dtypes = {},
              .kernel_signature = {},
              .kernel_hash = 0,
              .aliased = static_cast<int8_t>(signature.aliased()),
              .other_results = results,
              .origin = origin};
  }

  Argument argument_of(const Parameter& p) {
    const ValueRef value =
        p.default_value ? defaults.emplace_back(value_of(parse_default(p))).ref() : ValueRef();
    return {p.name, p.type,         p.optional, p.alias, p.default_value.has_value(),
            value,  p.is_symbolic()};
  }

  const Signature signature;
  const std::string origin;
  const std::string name = signature.name();
  const std::string text = signature.text();
  std::vector<Value> defaults;
  std::vector<Argument> arguments;
  std::vector<Argument> results;
  Schema schema;
  Operator op{schema};
};

}  // namespace

const Operator& start_definition(std::string_view space, std::string_view signature,
                                 const std::string& origin) {
  static auto* const mutex = new std::mutex;
  static auto* const definitions = new std::map<std::string, Definition>;
  Signature parsed;
  try {
    parsed = parse_signature(signature, space);
  } catch (const Error& error) {
    fail("{}: {}", origin, error.what());
  }
  if (parsed.space != space) {
    fail("{}: {} is outside the library's namespace, {}", origin, parsed.name(), space);
  }
  const std::scoped_lock lock(*mutex);
  Operator& op = definitions->try_emplace(parsed.text() + origin, parsed, origin).first->second.op;
  op.define({dispatch_boxed});
  return op;
}

void end_definition(const Operator& op) {
  OperatorTable::close(op);
  forget_operator(op);
}

}  // namespace opdock
