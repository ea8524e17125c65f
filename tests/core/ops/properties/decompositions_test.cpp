// The decomposition of an operator with a kernel must be able to stand in for that kernel.
#include <opdock/ops.hpp>

#include "judge/compare.hpp"

#include "samples.hpp"

namespace opdock::test {
namespace {

bool has_both(const Operator& op) { return !op.schema().dtypes.empty() && op.has_decomposition(); }

std::vector<Tensor> decomposed(const Call& call) {
  std::vector<Value> values(call.op->schema().results);
  call.op->decompose(call.refs(), values);
  std::vector<Tensor> results;
  results.reserve(values.size());
  for (const Value& value : values) results.push_back(value.tensor());
  return results;
}

void expect_same_outcome(const Call& call) {
  EXPECT_EQ(describe_outcome(call, decomposed), describe_outcome(call, &Call::run));
}

using Decompositions = EachFamily;

TEST_P(Decompositions, MeetTheKernelsTolerances) {
  for_each_drawn([](const Case& of) { return has_both(of.op); },
                 [](const Case& of, const Call& call) {
                   const auto expected = expect(Router::current(), of.subject, call, of.dtype);
                   // A bad index leaves no results, and only the refusals are compared.
                   if (expected && !expected->results.empty()) {
                     EXPECT_EQ(compare(of.subject, *expected, decomposed(call)), "");
                   }
                   expect_same_outcome(call);
                 });
}

TEST_P(Decompositions, RefuseTheSameDTypes) {
  for_each_drawn([](const Case& of) { return has_both(of.op) && of.probe.name == "small"; },
                 [](const Case& of, const Call& call) {
                   for (const DType dtype : kDTypes) {
                     SCOPED_TRACE(name(dtype));
                     expect_same_outcome(call.with_tensors([&](const Tensor& tensor) {
                       return tensor.dtype() == of.dtype ? zeros(tensor.sizes(), dtype) : tensor;
                     }));
                   }
                 });
}

TEST_P(Decompositions, HaveTheSameOutcomeOnTheRecordedCalls) {
  for_each_recorded([](const Call& call) {
    if (has_both(*call.op)) expect_same_outcome(call);
  });
}

INSTANTIATE_FOR_EACH_FAMILY(Decompositions);

}  // namespace
}  // namespace opdock::test
