// The words of a plugin's expressions that are no operator and no argument.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "plugin/term.hpp"

namespace opdock::codegen {

/// The dtypes' names are constants too.
struct NamedConstant {
  std::string_view text;
  Constant value;
};

inline constexpr NamedConstant kConstants[] = {
    {"None", std::nullopt},
    {"true", true},
    {"false", false},
    {"pi", std::numbers::pi},
    {"inf", std::numeric_limits<double>::infinity()},
    {"nan", std::numeric_limits<double>::quiet_NaN()},
};

struct Infix {
  std::string_view text;
  Action on_numbers;
  std::string_view on_tensors;
  bool compares = false;
  bool swapped = false;  ///< on numbers, `a > b` is `b < a`
};

inline constexpr Infix kInfixes[] = {
    {"+", Action::kAdd, "add"},
    {"-", Action::kSub, "sub"},
    {"*", Action::kMul, "mul"},
    {"/", Action::kDiv, "div"},
    {"%", Action::kMod, "fmod"},
    {"&", Action::kAnd, "bitwise_and"},
    {"|", Action::kOr, "bitwise_or"},
    {"^", Action::kXor, "bitwise_xor"},
    {"==", Action::kEqual, "eq", true},
    {"!=", Action::kEqual, "ne", true},
    {"<", Action::kLess, "lt", true},
    {"<=", Action::kLessOrEqual, "le", true},
    {">", Action::kLess, "gt", true, true},
    {">=", Action::kLessOrEqual, "ge", true, true},
};

/// What these names mean when every argument is a number.
struct NumberFunction {
  std::string_view text;
  size_t arguments;
  double (*function)(double, double);
};

inline constexpr NumberFunction kNumberFunctions[] = {
    {"exp", 1, [](double x, double) { return std::exp(x); }},
    {"log", 1, [](double x, double) { return std::log(x); }},
    {"sqrt", 1, [](double x, double) { return std::sqrt(x); }},
    {"sin", 1, [](double x, double) { return std::sin(x); }},
    {"cos", 1, [](double x, double) { return std::cos(x); }},
    {"tanh", 1, [](double x, double) { return std::tanh(x); }},
    {"erf", 1, [](double x, double) { return std::erf(x); }},
    {"erfc", 1, [](double x, double) { return std::erfc(x); }},
    {"floor", 1, [](double x, double) { return std::floor(x); }},
    {"fmod", 2, [](double x, double y) { return std::fmod(x, y); }},
    {"pow", 2, [](double x, double y) { return std::pow(x, y); }},
    {"atan2", 2, [](double x, double y) { return std::atan2(x, y); }},
};

struct Member {
  std::string_view text;
  Action action;
  Type gives;
};

/// Of a tensor. All of them serve symbolic sizes, and the longer names are those of C++.
inline constexpr Member kMembers[] = {
    {"dim", Action::kDim, Type::kInt},
    {"size", Action::kSize, Type::kInt},
    {"sym_size", Action::kSize, Type::kInt},
    {"sizes", Action::kSizes, Type::kIntList},
    {"sym_sizes", Action::kSizes, Type::kIntList},
    {"numel", Action::kNumel, Type::kInt},
    {"sym_numel", Action::kNumel, Type::kInt},
    {"dtype", Action::kDType, Type::kDType},
    {"defined", Action::kPresent, Type::kBool},
};

}  // namespace opdock::codegen
