#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <mutex>

#include "cell.hpp"

namespace opdock {
namespace {

struct Cells {
  std::mutex mutex;
  std::vector<HandlerCell*> unused;
  std::map<std::array<uintptr_t, 4>, HandlerCell> stateless;
};

Cells& cells() {
  static auto* const instance = new Cells;
  return *instance;
}

HandlerCell* cell_for(const HandlerBody& body) {
  Cells& all = cells();
  const std::scoped_lock lock(all.mutex);
  if (body.destroy == nullptr) {
    const auto number = [](auto* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
    const auto [at, fresh] = all.stateless.try_emplace(
        {number(body.boxed), number(body.typed), number(body.signature), number(body.callable)},
        true);
    if (fresh) at->second.body = body;
    return &at->second;
  }
  if (all.unused.empty()) all.unused.push_back(new HandlerCell(false));
  HandlerCell* cell = all.unused.back();
  all.unused.pop_back();
  cell->body = body;
  cell->users.store(1, std::memory_order_release);
  return cell;
}

bool fits(const call::CppType& cpp, const Argument& declared) {
  return cpp.type == declared.type && (!cpp.symbolic || declared.symbolic) &&
         (cpp.optional == declared.optional || cpp.type == Type::kTensor);
}

std::string describe(ListRef<call::CppType> types) {
  std::vector<std::string> names;
  for (const call::CppType& each : types) {
    const Type symbolic = each.type == Type::kInt ? Type::kSymInt : Type::kSymIntList;
    names.push_back(
        fmt::format("{}{}", name(each.symbolic ? symbolic : each.type), each.optional ? "?" : ""));
  }
  return fmt::format("({})", fmt::join(names, ", "));
}

/// What differs, or nothing.
std::string misfit(const Schema& schema, const call::CppSignature& cpp) {
  if (cpp.arguments.size() != schema.arguments.size()) return "the number of arguments";
  for (size_t i = 0; i < cpp.arguments.size(); ++i) {
    if (!fits(cpp.arguments[i], schema.arguments[i])) {
      return fmt::format("the type of {}", schema.arguments[i].name);
    }
  }
  if (cpp.results.size() != schema.results) return "the number of results";
  for (size_t i = 0; i < schema.results; ++i) {
    const bool same = schema.other_results.empty() ? cpp.results[i].type == Type::kTensor
                                                   : fits(cpp.results[i], schema.other_results[i]);
    if (!same) return fmt::format("the type of result {}", i);
  }
  return {};
}

}  // namespace

void HandlerCell::retire() noexcept {
  body.destroy(body.callable);
  const std::scoped_lock lock(cells().mutex);
  cells().unused.push_back(this);
}

Handler::Handler(const HandlerBody& body) : cell_(cell_for(body)) {}
Handler::Handler(const Handler& other) : cell_(other.cell_) { cell_->enter(); }
Handler::~Handler() { cell_->leave(); }

const HandlerBody& Handler::body() const { return cell_->body; }

void Handler::require_fit(const Operator& op) const {
  if (body().signature != nullptr) call::require_fit(op, *body().signature);
}

void Handler::operator()(const Operator& op, ListRef<ValueRef> args,
                         std::span<Value> results) const {
  if (body().boxed == nullptr) fail("{}: a fallthrough cannot be called", op.name());
  require_fit(op);
  op.require_room(results);
  body().boxed(body().callable, op, CompleteArguments(op, args), results);
}

void Handler::call_specialized(const HandlerBody& body, const Operator& op, ListRef<ValueRef> args,
                               std::span<Value> results) {
  std::vector<ValueRef> plain(args.begin(), args.end());
  std::vector<std::vector<int64_t>> lists;
  bool changed = false;
  for (size_t i = 0; i < plain.size(); ++i) {
    if (!plain[i].is_symbolic() || op.schema().arguments[i].type == Type::kScalar) continue;
    changed = true;
    if (plain[i].type() == Type::kSymInt) {
      plain[i] = args[i].sym_int().specialize();
      continue;
    }
    std::vector<int64_t>& list = lists.emplace_back();
    for (const SymInt item : args[i].sym_ints()) list.push_back(item.specialize());
    plain[i] = IntList(list);
  }
  if (!changed) fail(ErrorCode::kInternal, "the arguments do not fit {}", op.schema().signature);
  body.boxed(body.callable, op, plain, results);
}

void Handler::fail_null() { fail("the kernel is a null pointer"); }

void call::require_fit(const Operator& op, const CppSignature& signature) {
  const std::string difference = misfit(op.schema(), signature);
  if (difference.empty()) return;
  fail("{}: the function and the schema differ in {}\n    function: {} -> {}\n    schema:   {}",
       op.name(), difference, describe(signature.arguments), describe(signature.results),
       op.schema().signature);
}

}  // namespace opdock
