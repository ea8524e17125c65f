// Boxed calls whose arguments need completing or converting.
#include <opdock/boxing.hpp>
#include <opdock/fail.hpp>

#include <algorithm>

namespace opdock {
namespace {

bool is_exact(const Argument& argument, const ValueRef& given) {
  if (given.type() == argument.type) return true;
  if (given.is_none()) return argument.optional;
  if (argument.type == Type::kScalar) return given.is_number();
  return argument.symbolic &&
         given.type() == (argument.type == Type::kInt ? Type::kSymInt : Type::kSymIntList);
}

}  // namespace

constinit const Tensor call::no_tensor;

void call::fail_none(std::string_view argument) {
  fail("{} is None; it must be a tensor", argument);
}

ValueRef convert_argument(const Argument& argument, const ValueRef& given, Value& owner) {
  if (is_exact(argument, given)) return given;
  if (given.is_none() && argument.type == Type::kTensor) call::fail_none(argument.name);
  if (given.type() == Type::kSymIntList && argument.type == Type::kIntList) {
    std::vector<int64_t> list;
    for (const SymInt item : given.sym_ints()) list.push_back(item.specialize());
    owner = Value(IntList(list));
    return owner.ref();
  }
  if (given.is_number()) {
    const bool integral = given.type() != Type::kFloat;
    switch (argument.type) {
      case Type::kFloat:
        return given.scalar().to_double();
      case Type::kTensor:
        owner = wrap(given.scalar());
        return owner.ref();
      case Type::kInt:
        if (integral) return given.scalar().to_int();
        break;
      case Type::kBool:
        if (integral) return given.scalar().to_bool();
        break;
      case Type::kIntList: {
        if (!integral) break;
        const SymInt item = argument.symbolic ? given.sym_int() : given.scalar().to_int();
        owner = Value(SymIntList(item));
        return owner.ref();
      }
      default:
        break;
    }
  }
  fail("{} must be {}, not {}", argument.name, name(argument.type), name(given.type()));
}

CompleteArguments::CompleteArguments(const Operator& op, ListRef<ValueRef> given) try
    : list_(given) {
  const ListRef<Argument> arguments = op.schema().arguments;
  if (std::ranges::equal(arguments, given, is_exact)) return;
  if (given.size() > arguments.size()) {
    fail("{} arguments are too many for {}", given.size(), op.schema().signature);
  }
  // Reserved, so that no owner moves under its argument.
  converted_.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i >= given.size() && !arguments[i].has_default) fail("{} is missing", arguments[i].name);
    const ValueRef& value = i < given.size() ? given[i] : arguments[i].default_value;
    if (is_exact(arguments[i], value)) {
      converted_.push_back(value);
      continue;
    }
    owners_.reserve(arguments.size());
    converted_.push_back(convert_argument(arguments[i], value, owners_.emplace_back()));
  }
  list_ = converted_;
} catch (Error& error) {
  error.blame(op.name());
}

std::vector<Value> Operator::call(ListRef<ValueRef> args) const {
  std::vector<Value> results(schema_->results);
  call(args, results);
  return results;
}

void Operator::convert_and_call(ListRef<ValueRef> args, Value* results, Typed typed) const {
  functions_.adapter(*this, CompleteArguments(*this, args), results, typed);
}

void Operator::infer(ListRef<ValueRef> args, std::span<Value> results) const try {
  require_room(results);
  if (!has_shape_rule()) fail(ErrorCode::kUnsupported, "it has no shape rule");
  const CompleteArguments complete(*this, args);
  const CallScope scope(*this, complete);
  functions_.adapter(*this, complete, results.data(), functions_.infer);
} catch (Error& error) {
  error.blame(name());
  throw;
}

void Operator::fail_results(size_t room) const {
  fail("{}: it has {} results, and the call has room for {}", name(), schema_->results, room);
}

PlainCall plain_call(const Operator& op, ListRef<ValueRef> args) {
  const Schema& schema = op.schema();
  PlainCall plain{schema.variant_of, &args[static_cast<size_t>(schema.aliased)].tensor(), {}};
  const ListRef<Argument> arguments = plain.op->schema().arguments;
  const bool out = args.size() > arguments.size();
  for (size_t i = 0; i < arguments.size(); ++i) {
    // As in ATen, a reduction into `out` computes in its dtype.
    const bool takes_dtype = out && arguments[i].type == Type::kDType && args[i].is_none();
    plain.values[i] = takes_dtype ? plain.destination->dtype() : args[i];
  }
  return plain;
}

}  // namespace opdock
