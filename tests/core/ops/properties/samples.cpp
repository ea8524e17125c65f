#include "samples.hpp"

#include <opdock/describe.hpp>

#include <algorithm>
#include <regex>
#include <sstream>

#include "run/inputs.hpp"

namespace opdock::test {
namespace {

/// An error counts as a failure of this call, and the other calls still run.
void attempt(const std::string& name, const std::function<void()>& check) {
  SCOPED_TRACE(name);
  EXPECT_NO_THROW(check());
}

bool is_one_small_call(const Case& of) {
  return !of.probe.costly && of.probe.sequel == conformance::Sequel::kNone &&
         of.probe.destination <= conformance::Destination::kGuarded &&
         of.probe.arrangement != conformance::Arrangement::kFar;
}

void describe_result(std::ostream& text, const Call& call, const Tensor& result) {
  if (!result.defined()) {
    text << "None\n";
    return;
  }
  // The stride of a dimension with one element means nothing, nor any of an empty tensor.
  const RawTensor& example = result;
  text << name(result.dtype()) << describe_list(example.sizes());
  for (int64_t d = 0; d < example.dim() && example.numel() > 0; ++d) {
    if (example.size(d) > 1) text << ", stride " << example.stride(d);
  }
  if (example.numel() > 0) text << ", offset " << example.storage_offset();
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ValueRef arg = call.args[i].ref();
    if (arg.type() == Type::kTensor && arg.tensor().shares_storage(result))
      text << ", shares " << i;
  }
  text << "\n";
}

}  // namespace

std::vector<const Operator*> EachFamily::operators() {
  std::vector<const Operator*> ops = all_operators();
  std::erase_if(ops, [](const Operator* op) {
    return !op->schema().origin.starts_with("schemas/" + GetParam() + ".yaml");
  });
  EXPECT_FALSE(ops.empty());
  return ops;
}

void EachFamily::for_each_drawn(const std::function<bool(const Case&)>& wanted,
                                const std::function<void(const Case&, const Call&)>& visit) {
  const std::vector<const Operator*> ops = operators();
  for (const conformance::Subject& subject : conformance::subjects()) {
    if (std::ranges::count(ops, subject.name, &Operator::name) == 0) continue;
    for_each_case(subject, [&](const Case& of) {
      if (!is_one_small_call(of) || !wanted(of)) return;
      Random random(Random::hash(0, of.id));
      const conformance::Inputs inputs(of, draw_recipe(of, random), of.probe.arrangement, random);
      attempt(of.id, [&] { visit(of, inputs.call()); });
    });
  }
}

void EachFamily::for_each_recorded(const std::function<void(const Call&)>& visit) {
  for (const Json& recorded : recorded_cases(GetParam())) {
    attempt(recorded["op"].dump() + recorded["args"].dump(), [&] {
      const Operator* op = find_operator(operator_name(recorded));
      const Call given{op, arguments_of(recorded, *op)};
      const std::vector<ValueRef> refs = given.refs();
      const CompleteArguments complete(*op, refs);
      visit({op, {complete.data(), complete.data() + complete.size()}});
    });
  }
}

std::string describe_outcome(const Call& call,
                             const std::function<std::vector<Tensor>(const Call&)>& run) try {
  std::ostringstream text;
  for (const Tensor& result : run(call)) describe_result(text, call, result);
  return text.str();
} catch (const Error& error) {
  if (error.code() == ErrorCode::kInternal) throw;
  return describe_refusal(error.code());
}

std::string describe_refusal(ErrorCode code) {
  return "refused with code " + std::to_string(static_cast<int>(code));
}

bool matches(const Operator& op, const char* pattern) {
  return std::regex_match(std::string(op.name()), std::regex(pattern));
}

// A norm's backward takes saved statistics for functions of its input, which differences do not.
// The second derivative of the norm checks it.
int required_order(const Operator& op) { return matches(op, ".*_norm_backward") ? 0 : 2; }

std::vector<size_t> differentiable_positions(const Call& call) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ValueRef arg = call.args[i].ref();
    if (arg.type() != Type::kTensor || arg.tensor().is_wrapped_number()) continue;
    // A leaf takes no write, and only one that the signature shows can be made to a clone.
    if (call.op->schema().arguments[i].written_if >= 0 && writes(*call.op, call.refs(), i))
      continue;
    if (is_floating(arg.tensor().dtype())) positions.push_back(i);
  }
  return positions;
}

}  // namespace opdock::test
