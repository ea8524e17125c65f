// Random programs of size arithmetic, against plain integers at every value of their symbols.
#include <opdock/describe_symbolic.hpp>
#include <opdock/shape_env.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace opdock::test {
namespace {

constexpr size_t kSymbols = 3;

/// None for a division by zero.
std::optional<int64_t> plain(SymOp op, int64_t a, int64_t b) {
  if ((op == SymOp::kFloorDiv || op == SymOp::kMod) && b == 0) return std::nullopt;
  const auto quotient =
      b == 0 ? 0
             : static_cast<int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
  const int64_t results[] = {a + b,          a - b,          a * b,  quotient, a - (quotient * b),
                             std::min(a, b), std::max(a, b), a == b, a != b,   a < b,
                             a <= b};
  return results[static_cast<size_t>(op)];
}

struct Step {
  SymOp op;
  size_t a;
  size_t b;
  bool always = false;
  bool layout_only = false;
  SizeRange range = {};
};

class Program {
 public:
  explicit Program(unsigned seed) : random_(seed) {
    for (size_t i = 0; i < kSymbols; ++i) {
      const int64_t least = draw(2) == 0 ? 1 : draw(6) - 4;
      ranges_[i] = {least, least + 5};
      const SizeRange declared{draw(8) == 0 ? INT64_MIN : least,
                               draw(2) == 0 ? INT64_MAX : least + 5};
      sizes_.push_back(env_->symbol(least + draw(6), declared));
    }
    for (const int64_t number : {0, 1, 2, 3, 4, -2}) sizes_.emplace_back(number);
    first_result_ = sizes_.size();
    while (steps_.size() < 14) add_step();
  }

  /// How many values of the symbols passed the guards.
  int check() const {
    EXPECT_FALSE(env_->violation({sizes_[0].hint(), sizes_[1].hint(), sizes_[2].hint()}));
    int passed = 0;
    for (int64_t x = ranges_[0].least; x <= ranges_[0].most; ++x) {
      for (int64_t y = ranges_[1].least; y <= ranges_[1].most; ++y) {
        for (int64_t z = ranges_[2].least; z <= ranges_[2].most; ++z) {
          if (env_->violation({x, y, z}, false)) continue;
          check_at({x, y, z});
          ++passed;
        }
      }
    }
    return passed;
  }

 private:
  int64_t draw(size_t count) { return static_cast<int64_t>(random_() % count); }

  size_t draw_operand(bool symbolic) {
    while (true) {
      const auto i = static_cast<size_t>(draw(sizes_.size()));
      const bool is_answer = i >= first_result_ && steps_[i - first_result_].op >= SymOp::kEq;
      if (!is_answer && (!symbolic || sizes_[i].is_symbolic())) return i;
    }
  }

  void add_step() {
    const bool first_symbolic = draw(2) == 0;
    Step step{static_cast<SymOp>(draw(11)), draw_operand(first_symbolic),
              draw_operand(!first_symbolic)};
    const SymInt a = sizes_[step.a];
    const SymInt b = sizes_[step.b];
    if (std::abs(plain(step.op, a.hint(), b.hint()).value_or(INT32_MAX)) > 200) return;
    std::optional<LayoutOnlyGuards> scope;
    if (step.op >= SymOp::kEq) {
      step.always = SymInt::always(step.op, a, b);
      step.layout_only = draw(2) == 0;
      if (step.layout_only) scope.emplace();
    }
    sizes_.push_back(SymInt::apply(step.op, a, b));
    step.range = env_->range(sizes_.back());
    steps_.push_back(step);
  }

  void check_at(std::vector<int64_t> values) const {
    const std::vector<int64_t> symbols = values;
    const bool same_layout = !env_->violation(symbols);
    for (size_t i = kSymbols; i < first_result_; ++i) values.push_back(sizes_[i].bits());
    for (const Step& step : steps_) {
      const SymInt size = sizes_[values.size()];
      const auto context = [&] {
        return describe(SymTerm{step.op, sizes_[step.a], sizes_[step.b]}) + " gave " +
               describe(size) + ", at " + describe_list(SymIntList(symbols));
      };
      const std::optional<int64_t> value = plain(step.op, values[step.a], values[step.b]);
      ASSERT_TRUE(value) << context();
      values.push_back(*value);
      ASSERT_TRUE(!step.always || *value == 1) << context();
      if (step.layout_only && !same_layout) continue;
      ASSERT_EQ(env_->substitute(size, symbols).bits(), *value) << context();
      ASSERT_EQ(env_->substitute(env_->simplify(size), symbols).bits(), *value) << context();
      ASSERT_TRUE(*value >= step.range.least && *value <= step.range.most) << context();
    }
  }

  std::mt19937 random_;
  std::shared_ptr<ShapeEnv> env_ = ShapeEnv::make();
  SizeRange ranges_[kSymbols];
  std::vector<SymInt> sizes_;
  size_t first_result_ = 0;
  std::vector<Step> steps_;
};

TEST(SymbolicArithmetic, IsRightAtEveryValueThatPassesTheGuards) {
  constexpr unsigned kPrograms = 1500;
  int passed = 0;
  for (unsigned seed = 0; seed < kPrograms && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    passed += Program(seed).check();
  }
  // Guards that passed only the example would be sound too.
  EXPECT_GT(passed, 40 * kPrograms);
}

}  // namespace
}  // namespace opdock::test
