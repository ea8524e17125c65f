// Defining operators, and the two ways to write and to call a kernel.
#include <support/tensors.hpp>

#include <thread>

namespace opdock::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Unary = TypedOperator<Tensor(const Tensor&)>;

Tensor twice(const Tensor& x) { return add(x, x); }

TEST(Library, ChainsOnNamedObjectsAndTemporaries) {
  Library named("named");
  named.def("f(Tensor x) -> Tensor").impl("f", kCPU, twice);
  const Library moved = Library("moved").def("moved::f(Tensor x) -> Tensor").impl("f", kCPU, twice);
  EXPECT_THAT(elements(Unary("named::f")(counting({2}))), ElementsAre(0, 2));
  EXPECT_THAT(elements(Unary("moved::f")(counting({2}))), ElementsAre(0, 2));
}

TEST(Library, CallsTypedAndBoxedKernelsEitherWay) {
  const auto typed = [](const Tensor& x, int64_t n) { return mul(x, n); };
  const auto boxed = [](const Operator&, ListRef<ValueRef> args, std::span<Value> results) {
    results[0] = mul(args[0].tensor(), args[1].integer());
  };
  const Library library = Library("t")
                              .def("typed(Tensor x, int n=3) -> Tensor")
                              .def("boxed(Tensor x, int n=3) -> Tensor")
                              .impl("typed", kCPU, typed)
                              .impl("boxed", kCPU, boxed);
  const Tensor x = counting({2});
  for (const char* name : {"t::typed", "t::boxed"}) {
    const TypedOperator<Tensor(const Tensor&, int64_t)> op(name);
    EXPECT_THAT(elements(op(x, 5)), ElementsAre(0, 5));
    EXPECT_THAT(elements(op.op().call({x})[0].tensor()), ElementsAre(0, 3));
    EXPECT_ERROR(op(Tensor(), 5), std::string(name) + ": x is None");
    EXPECT_ERROR(op.op().call({x, 0.5}), "n must be int, not float");
  }
  EXPECT_THAT(elements(Unary("relu")(x - 1)), ElementsAre(0, 0));
}

TEST(Library, PassesEveryTypeAndItsDefault) {
  std::string seen;
  const Library library =
      Library("t")
          .def(
              "all(Tensor[] list, Tensor? none=None, SymInt[2] pair=[3, 4], int[]? dims=None, "
              "Scalar number=1.5, str word='hi', *, bool flag=True, ScalarType? dtype=None) -> "
              "(Tensor[], int, float, bool)")
          .impl("all", kCPU,
                [&](TensorList list, const Tensor& none, IntList pair, OptionalIntList dims,
                    const Scalar& number, std::string_view word, bool flag,
                    std::optional<DType> dtype) {
                  seen = describe(none) + describe_list(pair) + std::string(word);
                  return std::tuple(std::vector{list[1], list[0]}, int64_t{dims || dtype},
                                    number.to_double(), flag);
                });
  const std::vector<Tensor> list{counting({1}), counting({2})};
  const std::vector<Value> results = find_operator("t::all")->call({TensorList(list)});
  EXPECT_EQ(seen, "None[3, 4]hi");
  EXPECT_TRUE(results[0].ref().tensors()[0].is_same(list[1]));
  EXPECT_EQ(results[1].ref().integer(), 0);
  EXPECT_EQ(results[2].ref().real(), 1.5);
  EXPECT_TRUE(results[3].ref().flag());
}

TEST(Library, RefusesAFunctionThatDoesNotFitTheSchema) {
  Library library("t");
  library.def("f(Tensor x, int n) -> Tensor");
  EXPECT_THAT(error_of([&] { library.impl("f", kCPU, [](const Tensor& x, double) { return x; }); }),
              AllOf(HasSubstr("t::f: the function and the schema differ in the type of n"),
                    HasSubstr("function: (Tensor, float) -> (Tensor)"),
                    HasSubstr("schema:   t::f(Tensor x, int n) -> Tensor")));
  EXPECT_ERROR(library.impl("f", kCPU, twice), "the number of arguments");
  EXPECT_ERROR(library.impl("f", kCPU, [](const Tensor&, int64_t) {}), "the number of results");
  EXPECT_ERROR(library.impl("f", kCPU, [](const Tensor&, int64_t n) { return n; }), "of result 0");
  EXPECT_ERROR(library.impl("f", kCPU, [](const Tensor& x, std::optional<int64_t>) { return x; }),
               "the type of n");
  EXPECT_ERROR(Unary("t::f"), "the number of arguments");
  EXPECT_ERROR(library.fallback(kCPU, twice), "it must be boxed");
  EXPECT_ERROR(find_operator("t::f")->call({counting({1}), 1}), "t::f: no kernel serves this call");
}

TEST(Library, NamesWhatIsWrongInADefinition) {
  Library library("t");
  library.def("f(Tensor x) -> Tensor");
  EXPECT_THAT(error_of([&] { library.def("f(int n) -> int"); }),
              AllOf(HasSubstr("t::f is already defined at"), HasSubstr("library_test.cpp:")));
  EXPECT_ERROR(library.def("g(Tensr x) -> Tensor"), "did you mean \"Tensor\"?");
  EXPECT_ERROR(library.def("other::g(Tensor x) -> Tensor"), "outside the library's namespace");
  EXPECT_ERROR(library.def("g(Tensor x) -> Tensor(a)"), "needs an argument with the same");
  EXPECT_ERROR(library.impl("ff", kCPU, twice), "did you mean \"t::f\"?");
  EXPECT_ERROR(library.impl("aten::add", kCPU, twice), "aten::add.Tensor");
  EXPECT_ERROR(library.impl("f", kCPU, static_cast<Tensor (*)(const Tensor&)>(nullptr)), "null");
  EXPECT_ERROR(static_cast<void>(Library("a::b")), "must be a name");
}

TEST(Library, EndsItsRegistrationsAndWhatTheyHold) {
  const Tensor x = counting({2});
  auto state = std::make_shared<int>(3);
  const std::weak_ptr<int> watched = state;
  std::optional<Library> base = Library("t").def("f(Tensor x) -> Tensor").impl("f", kCPU, twice);
  const Unary f("t::f");
  {
    const Library later = Library("t").impl(
        "f", kCPU, [held = std::move(state)](const Tensor& t) { return mul(t, *held); });
    EXPECT_THAT(elements(f(x)), ElementsAre(0, 3));
  }
  EXPECT_TRUE(watched.expired());
  EXPECT_THAT(elements(f(x)), ElementsAre(0, 2));
  base.reset();
  EXPECT_EQ(find_operator("t::f"), nullptr);
  EXPECT_ERROR(f(x), "t::f: the Library that defined it has ended");
}

TEST(Library, CanDefineAnOperatorMoreOftenThanThereAreIndices) {
  for (uint32_t i = 0; i < kMaxOperators; ++i) {
    const Library library =
        Library("t").def("f() -> int").impl("f", kCPU, [i] { return int64_t{i}; });
    ASSERT_EQ(TypedOperator<int64_t()>("t::f")(), i);
  }
}

TEST(Library, KeepsAKernelAliveThatEndsItsOwnRegistration) {
  const Library definition = Library("t").def("f() -> int");
  std::optional<Library> kernel;
  auto state = std::make_shared<int64_t>(7);
  const std::weak_ptr<int64_t> watched = state;
  kernel = Library("t").impl("f", kCPU, [&, held = std::move(state)] {
    kernel.reset();
    return watched.expired() ? 0 : *held;
  });
  EXPECT_EQ(TypedOperator<int64_t()>("t::f")(), 7);
  EXPECT_TRUE(watched.expired());
}

TEST(Library, IsSafeWhileOtherThreadsCall) {
  const Tensor x = counting({3});
  std::atomic<bool> done = false;
  std::atomic<int> wrong = 0;
  std::atomic<int> calls = 0;
  const auto call = [&] {
    while (!done) {
      const double last = elements(relu(x))[2];
      if (last != 2 && last != 200) ++wrong;
      ++calls;
    }
  };
  std::jthread first(call);
  std::jthread second(call);
  for (int i = 0; i < 5000 || calls < 5000; ++i) {
    const Library library = Library("aten").impl(
        "relu", kCPU,
        [factor = std::vector(50, 100.0)](const Tensor& t) { return t * factor[49]; });
  }
  done = true;
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace opdock::test
