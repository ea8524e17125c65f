#include <opdock/ir/size_operators.hpp>
#include <opdock/library.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace opdock::ir {
namespace {

/// In the order of SymOp.
constexpr std::array kNames = {"add", "sub", "mul", "floordiv", "mod", "min", "max"};

/// Like the built-in library, it never ends.
Library* const sym_library = new Library("sym");

const Operator* define(Library& library, const std::string& name, std::string_view arguments,
                       const Handler& kernel) {
  library.def(fmt::format("{}({}) -> SymInt", name, arguments));
  library.impl(name, kComposite, kernel);
  return find_operator(name);
}

const Operator* const sym_size =
    define(builtin_library(), "aten::sym_size.int", "Tensor self, int dim",
           [](const Tensor& self, int64_t dim) { return self.sym_size(dim); });

const auto arithmetic = [] {
  std::array<const Operator*, kNames.size()> operators{};
  for (size_t i = 0; i < operators.size(); ++i) {
    operators[i] = define(
        *sym_library, fmt::format("sym::{}", kNames[i]), "SymInt a, SymInt b",
        [op = static_cast<SymOp>(i)](SymInt a, SymInt b) { return SymInt::apply(op, a, b); });
  }
  return operators;
}();

}  // namespace

const Operator& sym_size_operator() { return *sym_size; }

const Operator* size_operator(SymOp op) {
  const auto position = static_cast<size_t>(op);
  return position < arithmetic.size() ? arithmetic[position] : nullptr;
}

bool is_size_operator(const Operator& op) {
  return &op == sym_size || std::ranges::count(arithmetic, &op) > 0;
}

}  // namespace opdock::ir
