// Boxed calls whose arguments need completing or converting.
#include <opdock/fail.hpp>
#include <opdock/operator.hpp>

namespace opdock {

ValueRef convert_argument(const Argument& argument, const ValueRef& given, Value& owner) {
  if (given.type() == argument.type || (given.is_none() && argument.optional)) return given;
  if (given.is_number()) {
    const bool integral = given.type() != Type::kFloat;
    switch (argument.type) {
      case Type::kScalar:
        return given;
      case Type::kFloat:
        return given.scalar().to_double();
      case Type::kTensor:
        owner = wrap(given.scalar());
        return owner.ref();
      case Type::kInt:
        if (integral) return given.integer();
        break;
      case Type::kBool:
        if (integral) return given.integer() != 0;
        break;
      case Type::kIntList:
        if (!integral) break;
        owner = Value(IntList(given.integer()));
        return owner.ref();
      default:
        break;
    }
  }
  fail("{} must be {}, not {}", argument.name, name(argument.type), name(given.type()));
}

std::vector<Value> Operator::call(ListRef<ValueRef> args) const {
  std::vector<Value> results(schema_->results);
  call(args, results);
  return results;
}

void Operator::convert_and_call(ListRef<ValueRef> args, Value* results) const {
  const ListRef<Argument> arguments = schema_->arguments;
  ValueRef converted[kMaxArguments];
  Value owners[kMaxArguments];
  try {
    if (args.size() > arguments.size()) {
      fail("{} arguments are too many for {}", args.size(), schema_->signature);
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (i >= args.size() && !arguments[i].has_default) fail("{} is missing", arguments[i].name);
      const ValueRef& given = i < args.size() ? args[i] : arguments[i].default_value;
      converted[i] = convert_argument(arguments[i], given, owners[i]);
    }
  } catch (Error& error) {
    error.blame(name());
    throw;
  }
  boxed_(*this, {converted, arguments.size()}, results);
}

void Operator::fail_results(size_t room) const {
  fail("{}: it has {} results, and the call has room for {}", name(), schema_->results, room);
}

}  // namespace opdock
