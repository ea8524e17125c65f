#include <support/function_mode.hpp>
#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Args = ListRef<ValueRef>;
using Results = std::span<Value>;

/// Each is a kind of its own.
class FunctionSubclass : public Subclass {
 public:
  using Function = std::function<bool(Subclass& self, const Operator&, Args, Results)>;

  explicit FunctionSubclass(Function function) : function_(std::move(function)) {}

  bool dispatch(const Operator& op, Args args, Results results) override {
    return function_(*this, op, args, results);
  }
  bool same_kind(const Subclass& other) const override { return this == &other; }

 private:
  Function function_;
};

Tensor handled_by(const Tensor& plain, FunctionSubclass::Function function) {
  return make_subclass(plain, std::make_shared<FunctionSubclass>(std::move(function)));
}

bool by_default(Subclass& self, const Operator& op, Args args, Results results) {
  self.call_default(op, args, results);
  return true;
}

TEST(LoggingTensor, LogsItsCallsAndThoseOfItsResults) {
  const auto log = std::make_shared<CallLog>();
  const Tensor plain = tensor<float>({-1, 2});
  const Tensor x = logging_tensor(plain, log);
  exp(plain);
  const Tensor y = relu(add(plain, x));
  EXPECT_TRUE(mul_(y, y).is_same(y));
  EXPECT_THAT(elements(y), ElementsAre(0, 16));
  EXPECT_EQ(log->text(), R"($0: float32[2] = input
$1: float32[2] = input
$2: float32[2] = aten::add.Tensor($0, $1)
$3: float32[2] = aten::relu($2)
$3: float32[2] = aten::mul_.Tensor($3, $3)
)");
}

TEST(LoggingTensor, NestsAndMixes) {
  const auto first = std::make_shared<CallLog>();
  const auto second = std::make_shared<CallLog>();
  const Tensor plain = tensor<float>({3});
  const Tensor nested = exp(logging_tensor(logging_tensor(plain, first), second));
  const Tensor mixed = add(logging_tensor(plain, first), logging_tensor(plain, second));
  EXPECT_THAT(elements(mixed), ElementsAre(6));
  EXPECT_EQ(subclass_of(leaves_of(nested).at(0)), nullptr);
  for (const auto& log : {first, second}) {
    EXPECT_THAT(log->text(), testing::ContainsRegex("aten::exp.*aten::add"));
  }
}

TEST(Subclass, AnAliasSharesItsElementsAndItsVersion) {
  const Tensor plain = counting({2, 2});
  const Tensor x = handled_by(t(plain), by_default);
  const uint64_t before = plain.version();
  const std::vector<Value> results = ops::aten::add__Tensor.call({x, 1});
  EXPECT_TRUE(results[0].tensor().is_same(x));
  EXPECT_EQ(plain.version(), before + 1);
  fill_(select(x, 0, 0), 9);
  EXPECT_THAT(elements(plain), ElementsAre(9, 2, 9, 4));
  EXPECT_THAT(elements(x), ElementsAre(9, 9, 2, 4));
}

TEST(Subclass, TheDefaultGivesLowerHandlersThePlainTensorAndMapsItBack) {
  const Tensor plain = ones({1});
  const Tensor x = handled_by(plain, [&](Subclass& self, const Operator& op, Args args, Results r) {
    FunctionMode check([&](const Operator& /*op*/, Args unwrapped, Results results) {
      EXPECT_TRUE(unwrapped[0].tensor().is_same(plain));
      op.call(unwrapped, results);
    });
    const UseMode use(check);
    self.call_default(op, args, r);
    EXPECT_TRUE(r[0].tensor().is_same(args[0].tensor()));
    return true;
  });
  add_(x, x);
  EXPECT_THAT(elements(plain), ElementsAre(2));
}

TEST(Subclass, AHandlerCanCallTypedFunctionsOnItsOwnArguments) {
  int calls = 0;
  const Tensor x = handled_by(tensor<float>({3}), [&](Subclass& self, auto&, Args args, Results r) {
    ++calls;
    const DefaultBehaviour scope(self);
    r[0] = add(mul(args[0].tensor(), args[0].tensor()), args[0].tensor());
    return true;
  });
  EXPECT_THAT(elements(relu(x)), ElementsAre(12));
  EXPECT_EQ(calls, 1);
}

TEST(Subclass, EndlessRecursionIsAnError) {
  const Tensor x = handled_by(ones({1}), [](Subclass&, const Operator& op, Args args, Results r) {
    op.call(args, r);
    return true;
  });
  EXPECT_ERROR(relu(x), "must use call_default or DefaultBehaviour");
  EXPECT_THAT(elements(relu(handled_by(ones({1}), by_default))), ElementsAre(1));
}

TEST(Subclass, AHandlerThatDeclinesIsAskedOnceAndTheNextGetsTheCall) {
  int asked = 0;
  const Tensor shy = handled_by(ones({1}), [&](auto&&...) { return ++asked < 0; });
  const Tensor keen = handled_by(ones({1}), [](Subclass&, const Operator&, Args, Results results) {
    results[0] = full({1}, 7.0);
    return true;
  });
  EXPECT_THAT(elements(where(shy, shy, keen)), ElementsAre(7));
  EXPECT_EQ(asked, 1);
  EXPECT_ERROR(relu(shy), "each subclass among the arguments of aten::relu declined");
}

TEST(Subclass, WorksInListsOfArgumentsAndOfResults) {
  const Library library =
      Library("subclass_test")
          .def("bump(Tensor(a!)[] items) -> Tensor[]")
          .impl("bump", kCPU, [](const Operator& /*op*/, Args args, Results results) {
            std::vector<Tensor> copies;
            for (const Tensor& item : args[0].tensors()) copies.push_back(clone(add_(item, 1)));
            results[0] = copies;
          });
  const auto log = std::make_shared<CallLog>();
  const Tensor rows = logging_tensor(tensor<int64_t>({1}), log);
  EXPECT_THAT(elements(index(counting({2, 2}), {Tensor(), rows})), ElementsAre(1, 3));

  const std::vector<Tensor> items{zeros({1}), rows};
  const std::vector<Value> results =
      find_operator("subclass_test::bump")->call({TensorList(items)});
  EXPECT_THAT(elements(rows), ElementsAre(2));
  EXPECT_EQ(subclass_of(results[0].ref().tensors()[0]), subclass_of(rows));
}

TEST(Subclass, ModesSeeTheCallAndNotTheHandlersCalls) {
  const Tensor x = handled_by(ones({1}), [](Subclass& self, auto&, Args args, Results results) {
    EXPECT_THAT(active_modes(), IsEmpty());
    return by_default(self, ops::aten::exp, args, results);
  });
  Names names;
  const UseMode use(names);
  relu(x);
  EXPECT_THAT(names.seen, ElementsAre("aten::relu"));
}

TEST(Subclass, RefusesNoneAndANullHandler) {
  EXPECT_ERROR(make_subclass(ones({1}), nullptr), "needs a handler");
  EXPECT_ERROR(handled_by(Tensor(), by_default), "from None");
  EXPECT_ERROR(logging_tensor(ones({1}), nullptr), "needs a log");
  EXPECT_EQ(subclass_of(Tensor()), nullptr);
}

}  // namespace
}  // namespace opdock::test
