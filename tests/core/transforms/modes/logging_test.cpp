#include <support/tensors.hpp>

#include <sstream>

namespace opdock::test {
namespace {

TEST(LoggingMode, WritesEachCallWithStableNames) {
  const Tensor x = counting({2, 2});
  const Tensor rows = tensor<int64_t>({1});
  LoggingMode log;
  log.name(x, "x");
  const UseMode use(log);
  const Tensor y = add(x, x, 2);
  add_(y, wrap(0.5));
  index(y, {Tensor(), rows});
  gelu(alias(x), "tanh");
  EXPECT_ERROR(view(x, {3}), "aten::view");
  EXPECT_EQ(log.text(), R"($0: float32[2, 2] = aten::add.Tensor($x, $x, alpha=2)
$0: float32[2, 2] = aten::add_.Tensor($0, 0.5)
$1: int64[1] = input
$2: float32[2, 1] = aten::index.Tensor($0, [None, $1])
$3: float32[2, 2] = aten::alias($x)
$4: float32[2, 2] = aten::gelu($3, approximate="tanh")
aten::view($x, [3]) failed
)");
}

TEST(LoggingMode, GivesANewTensorAtAnOldAddressANewName) {
  std::ostringstream stream;
  LoggingMode log(stream);
  const UseMode use(log);
  const TensorImpl* first = empty({1}).impl();
  const Tensor unseen = allocate_tensor({1}, kFloat32);
  ASSERT_EQ(unseen.impl(), first);
  alias(unseen);
  EXPECT_EQ(stream.str(), R"($0: float32[1] = aten::empty.memory_format([1])
$1: float32[1] = input
$2: float32[1] = aten::alias($1)
)");
  EXPECT_EQ(log.text(), "");
}

TEST(LoggingMode, KeepsNoTensorAlive) {
  float element = 1;
  bool released = false;
  const auto release = [](void* flag, size_t /*bytes*/) { *static_cast<bool*>(flag) = true; };
  LoggingMode log;
  const UseMode use(log);
  t(from_memory({&element, sizeof element, false, release, &released}, {1}, {1}, 0, kFloat32));
  EXPECT_TRUE(released);
}

TEST(LoggingMode, GivesNoNewViewTheNameOfOneThatHasEnded) {
  const Tensor x = ones({2, 2});
  LoggingMode log;
  log.name(t(x), "gone");
  const UseMode use(log);
  t(x);
  EXPECT_THAT(log.text(), testing::Not(testing::HasSubstr("gone")));
}

}  // namespace
}  // namespace opdock::test
