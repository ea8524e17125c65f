// The element functions against the C library's long double, over every binade.
#include <opdock/plugin/element.hpp>

#include <numbers>
#include <random>

#include "loops_backend.hpp"

namespace opdock::test {
namespace {

namespace element = plugin::element;
using Exact = long double;

struct Function {
  const char* name;
  double ulp;
  Exact (*exact)(Exact);
  Tensor (*op)(const Tensor&);
  float (*single)(float);
  double (*twice)(double);
};

#define FUNCTION(name, ulp, exact)                                                          \
  Function {                                                                                \
    #name, ulp, [](Exact x) { return exact; }, [](const Tensor& x) { return name(x); },     \
        [](float x) { return element::name(x); }, [](double x) { return element::name(x); } \
  }

Tensor gelu_by_tanh(const Tensor& x) { return gelu(x, "tanh"); }
Exact exact_gelu_by_tanh(Exact x) {
  const Exact u = std::sqrt(8 / std::numbers::pi_v<Exact>) * (x + (0.044715L * x * x * x));
  return x / (1 + std::exp(-u));
}

const Function kFunctions[] = {
    FUNCTION(exp, 1.5, std::exp(x)),
    FUNCTION(log, 1.5, std::log(x)),
    FUNCTION(sqrt, 0.51, std::sqrt(x)),
    FUNCTION(sin, 3, std::sin(x)),
    FUNCTION(cos, 3, std::cos(x)),
    FUNCTION(tanh, 3, std::tanh(x)),
    FUNCTION(sigmoid, 3, 1 / (1 + std::exp(-x))),
    FUNCTION(silu, 4, x / (1 + std::exp(-x))),
    FUNCTION(gelu_by_tanh, 4, exact_gelu_by_tanh(x)),
    {"gelu", 4, [](Exact x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2_v<Exact>); },
     [](const Tensor& x) { return gelu(x); }, [](float x) { return element::gelu(x, 0); },
     [](double x) { return element::gelu(x, 0); }},
};

template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> all{
      0, 1, Limits::denorm_min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<T> unit;
  for (int exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent;
       ++exponent) {
    const int count = exponent >= -4 && exponent < 10 ? 1000 : 2;
    for (int i = 0; i < count; ++i) all.push_back(std::ldexp(1 + unit(random), exponent));
  }
  // Where the sine, the cosine and the logarithm cancel.
  for (int k = 0; k < 100'000'000; k += (k / 100) + 1) {
    all.push_back(k * std::numbers::pi_v<Exact>);
    all.push_back((k + 0.5L) * std::numbers::pi_v<Exact>);
    all.push_back(1 + (k * Limits::epsilon()));
    all.push_back(1 - (k * Limits::epsilon()));
  }
  for (size_t i = all.size(); i-- > 0;) all.push_back(-all[i]);
  return all;
}

/// Infinite for a wrong NaN, infinity or sign.
template <class T>
double ulp_error(T got, Exact exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(got) || std::isnan(exact)) {
    return std::isnan(got) == std::isnan(exact) ? 0 : HUGE_VAL;
  }
  if (std::signbit(got) != std::signbit(exact)) return HUGE_VAL;
  if (got == static_cast<T>(exact)) return 0;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return std::ldexp(std::abs(got - exact), Limits::digits - 1 - exponent);
}

template <class T>
void expect_accurate(const Function& function, const std::vector<T>& x, const T* got) {
  double worst = 0;
  T at = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const double error = ulp_error(got[i], function.exact(x[i]));
    if (!(error <= worst)) std::tie(worst, at) = std::pair(error, x[i]);
  }
  EXPECT_LE(worst, function.ulp) << function.name << " of " << 8 * sizeof(T) << "-bit " << at;
}

template <class T>
void expect_accurate_numbers(T (*Function::*member)(T)) {
  const std::vector<T> x = arguments<T>();
  for (const Function& function : kFunctions) {
    std::vector<T> got(x.size());
    std::ranges::transform(x, got.begin(), function.*member);
    expect_accurate(function, x, got.data());
  }
}

TEST(Elements, AreAccurateOnFloats) { expect_accurate_numbers(&Function::single); }
TEST(Elements, AreAccurateOnDoubles) { expect_accurate_numbers(&Function::twice); }

TEST(Elements, WrapIntegers) {
  EXPECT_EQ(element::add(INT32_MAX, 1, 1), INT32_MIN);
  EXPECT_EQ(element::sub(INT64_MIN, int64_t{1}, int64_t{1}), INT64_MAX);
  EXPECT_EQ(element::mul(int16_t{-300}, int16_t{300}), -24464);
  EXPECT_EQ(element::bitwise_and(12, 10), 8);
}

TEST(Elements, KeepNaNAndPickAsATenDoes) {
  EXPECT_TRUE(std::isnan(element::relu(NAN)));
  EXPECT_TRUE(std::isnan(element::clamp(0.0F, NAN, 1.0F)));
  EXPECT_TRUE(std::isnan(element::clamp(0.0F, -1.0F, NAN)));
  EXPECT_EQ(element::clamp(0.0, 2.0, 1.0), 1);
  EXPECT_EQ(element::hardswish(1.5), 1.125);
  EXPECT_EQ(element::where(element::ne(NAN, NAN), 1.0, 2.0), 1);
  EXPECT_EQ(element::where(element::le(NAN, NAN), 1.0, 2.0), 2);
}

class Accuracy : public OnEachIsa {
 protected:
  template <class T>
  static void sweep() {
    const std::vector<T> x = arguments<T>();
    const Tensor input = tensor<T>(x, static_cast<int64_t>(x.size()));
    for (const Function& function : kFunctions) {
      expect_accurate(function, x, function.op(input).template data<T>());
    }
  }
};

TEST_P(Accuracy, Float32) { sweep<float>(); }
TEST_P(Accuracy, Float64) { sweep<double>(); }

TEST_P(Accuracy, LongSumsKeepTheirDigits) {
  constexpr int64_t kTerms = 3'000'000;
  const Tensor tenths = full({kTerms}, 0.1, kFloat32);
  const double tenth = 0.1F;
  EXPECT_NEAR(sum(tenths).item().to_double() / kTerms, tenth, 2e-7);
  for (const double each : elements(mean(view(tenths, {-1, 3}), {0}))) {
    EXPECT_NEAR(each, tenth, 2e-7);
  }
  const Tensor halves = ones({1 << 15, 2}, kBFloat16);
  EXPECT_EQ(sum(halves).item().to_double(), 1 << 16);
  EXPECT_THAT(elements(sum(halves, {0})), testing::Each(1 << 15));
  EXPECT_EQ(mean(full({1 << 17}, 60000, kFloat16)).item().to_double(), 60000);
}

INSTANTIATE_ON_EACH_ISA(Accuracy);

}  // namespace
}  // namespace opdock::test
