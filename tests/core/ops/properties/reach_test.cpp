// Every operator must reach the primitives, through the sets that routing and `opdock deps` read.
#include <gmock/gmock.h>
#include <opdock/dependencies.hpp>
#include <opdock/derivative.hpp>
#include <opdock/opdock.hpp>

#include <set>

#include "samples.hpp"

namespace opdock::test {
namespace {

using Operators = std::set<const Operator*>;

std::vector<const Operator*> plain_operators() {
  std::vector<const Operator*> all = all_operators();
  std::erase_if(all, [](const Operator* op) {
    return !op->is_generated() || op->schema().variant_of != nullptr;
  });
  return all;
}

/// What keeps the operator from the primitives, or nothing. `path` leads to it.
std::string obstacle(const Operator& op, std::vector<const Operator*> path = {}) {
  const Schema& schema = op.schema();
  const std::string own(op.name());
  if (schema.kind == OpKind::kView || schema.kind == OpKind::kPrimitive) return "";
  if (std::ranges::count(path, &op) > 0) return own + " again";
  if (!op.has_decomposition()) return own + ", which has no decomposition";
  path.push_back(&op);
  for (const Operator* used : schema.uses) {
    if (std::string rest = obstacle(*used, path); !rest.empty())
      return rest.insert(0, own + " -> ");
  }
  return "";
}

TEST(Reach, EveryOperatorButAHostOpReachesThePrimitivesWithNoCycle) {
  for (const Operator* op : plain_operators()) {
    if (op->schema().host_only) continue;
    EXPECT_EQ(obstacle(*op), "");
  }
}

TEST(Reach, PrimitivesAndHostOpsAreFew) {
  const std::vector<const Operator*> all = plain_operators();
  const auto kind = [](const Operator* op) { return op->schema().kind; };
  EXPECT_LE(std::ranges::count(all, OpKind::kPrimitive, kind), 36);
  EXPECT_LE(std::ranges::count_if(all, [](const Operator* op) { return op->schema().host_only; }),
            10);
}

/// Notes the operators that a function calls itself. A mode would miss the composites, which expand
/// above it, so this takes the place of autograd for every operator.
class DirectCalls {
 public:
  Operators of(const std::function<void()>& function) {
    seen_.clear();
    const Patch patch(entries_);
    const KeyScope every_call{Key::kAutograd};
    function();
    return seen_;
  }

 private:
  std::vector<Patch::Entry> make_entries() {
    const Handler note = [this](const Operator& op, ListRef<ValueRef> args,
                                std::span<Value> results) {
      seen_.insert(&plain_operator(op));
      redispatch(op, args, results);
    };
    std::vector<Patch::Entry> entries;
    for (const Operator* op : all_operators()) {
      if (op->is_generated()) entries.emplace_back(*op, kAutograd, note);
    }
    return entries;
  }

  Operators seen_;
  std::vector<Patch::Entry> entries_ = make_entries();
};

class Uses : public EachFamily {
 protected:
  /// Each call that is not refused, for a few layouts and every dtype.
  static void for_each_call(const std::function<void(const Call&)>& visit) {
    const auto unless_refused = [&](const Call& call) {
      if (call.op->schema().variant_of != nullptr) return;
      if (!describe_outcome(call, &Call::run).starts_with("refused")) visit(call);
    };
    for_each_drawn([](const Case& of) { return of.dtype == kFloat32 || of.probe.name == "small"; },
                   [&](const Case& /*of*/, const Call& call) { unless_refused(call); });
    for_each_recorded(unless_refused);
  }

  void expect_listed(const Operator& caller, Operators seen, ListRef<const Operator*> listed) {
    for (const Operator* op : listed) seen.erase(op);
    for (const Operator* op : seen) {
      if (only_moves_data(*op)) continue;
      missing_.insert(std::string(caller.name()) + " calls " + std::string(op->name()));
    }
  }

  void TearDown() override { EXPECT_THAT(missing_, testing::IsEmpty()); }

  DirectCalls calls_;

 private:
  std::set<std::string> missing_;
};

TEST(DirectCalls, IncludeCompositesAndNotTheirPieces) {
  const UseBackends use{Config{.backends = {{.plugin = "reference"}}}};
  const Tensor x = ones({2});
  EXPECT_EQ(DirectCalls().of([&] { exp_(gt(x, 1) * x); }),
            (Operators{&ops::aten::gt_Scalar, &ops::aten::mul_Tensor, &ops::aten::exp}));
}

TEST_P(Uses, HoldWhatDecompositionsCall) {
  for_each_call([&](const Call& call) {
    if (!call.op->has_decomposition()) return;
    FakeConverter convert(ShapeEnv::make());
    const Call symbolic = call.with_tensors([&](const Tensor& tensor) {
      return tensor.is_wrapped_number() ? tensor : convert(tensor);
    });
    std::vector<Value> results(call.op->schema().results);
    Operators seen = calls_.of([&] {
      call.op->decompose(call.refs(), results);
      const FakeMode factories;
      call.op->decompose(symbolic.refs(), results);
    });
    // As matmul does, it may call itself with simpler arguments.
    seen.erase(call.op);
    expect_listed(*call.op, seen, call.op->schema().uses);
  });
}

TEST_P(Uses, HoldWhatDerivativesCall) {
  for_each_call([&](const Call& given) {
    const Derivative* derivative = find_derivative(*given.op);
    if (derivative == nullptr) return;
    Call call = given;
    std::vector<Tensor> inputs;
    for (const size_t position : differentiable_positions(call)) {
      inputs.push_back(set_requires_grad(detach(call.args[position].tensor())));
      call.args[position] = inputs.back();
    }
    // A composite uses its formulas only while it is kept whole.
    const Patch whole(*call.op, kAutogradCPU, kAutograd);
    const std::vector<Tensor> results = call.run();
    if (results.empty() || !requires_grad(results[0])) return;
    const GradOptions options{
        .grad_outputs = {ones_like(results[0])}, .create_graph = true, .allow_unused = true};
    Operators seen = calls_.of([&] { grad(results[0], inputs, options); });
    // These two are autograd's own.
    seen.erase(&ops::aten::add_Tensor);
    seen.erase(&ops::aten::sum_dim_IntList);
    expect_listed(*call.op, seen, derivative->uses);
  });
}

INSTANTIATE_FOR_EACH_FAMILY(Uses);

}  // namespace
}  // namespace opdock::test
