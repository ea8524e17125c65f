#include <opdock/call/output.hpp>
#include <opdock/decomposition_table.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/layout.hpp>
#include <opdock/map_tensors.hpp>
#include <opdock/ops.hpp>

namespace opdock {
namespace {

/// An entry that this thread is running. An operator may come up again with other arguments, so
/// only the depth tells a cycle.
class Expansion {
 public:
  explicit Expansion(const Operator& op)
      : op_(op), depth_(outer_ != nullptr ? outer_->depth_ + 1 : 0) {
    if (depth_ >= kDeepest) fail_cycle();
    innermost_ = this;
  }
  Expansion(const Expansion&) = delete;
  Expansion& operator=(const Expansion&) = delete;
  ~Expansion() { innermost_ = outer_; }

 private:
  static constexpr int kDeepest = 64;

  [[noreturn]] void fail_cycle() const {
    std::string cycle(op_.name());
    for (const Expansion* each = outer_; each != nullptr; each = each->outer_) {
      cycle.insert(0, " -> ").insert(0, each->op_.name());
      if (&each->op_ == &op_) break;
    }
    fail("the decompositions never end: {}; remove one of these from the table", cycle);
  }

  static inline thread_local const Expansion* innermost_ = nullptr;
  const Expansion* outer_ = innermost_;
  const Operator& op_;
  int depth_;
};

bool shares_an_argument(const Tensor& result, ListRef<ValueRef> args) {
  bool shares = false;
  for (const ValueRef& arg : args) {
    for_each_tensor(arg, [&](const Tensor& tensor) { shares |= tensor.shares_storage(result); });
  }
  return shares;
}

/// Makes a decomposition's result what the operator's own would be, or throws.
Tensor as_promised(const Tensor& result, const Tensor& promised) {
  if (result.dtype() != promised.dtype() || result.sym_sizes() != promised.sym_sizes()) {
    fail("its decomposition gives {}, and must give {}", describe(result), describe(promised));
  }
  return ir::with_layout(result, ir::meta_of(promised), false);
}

/// The caller may view the results of an operator that promises new ones, and write to them.
void conform(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  if (op.schema().aliased >= 0) return;
  std::vector<Value> promised(op.has_shape_rule() ? results.size() : 0);
  if (op.has_shape_rule()) op.infer(args, promised);
  for (size_t i = 0; i < results.size(); ++i) {
    if (op.has_shape_rule()) results[i] = as_promised(results[i].tensor(), promised[i].tensor());
    results[i] = map_tensors(results[i].ref(), [&](const Tensor& tensor) {
      return shares_an_argument(tensor, args) ? clone(tensor) : tensor;
    });
  }
}

bool decompose_by_schema(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  op.decompose(args, results);
  return true;
}

}  // namespace

DecompositionTable DecompositionTable::from_schemas(ListRef<std::string_view> patterns) {
  DecompositionTable table;
  for (const std::string_view pattern : patterns) table.add_from_schemas(pattern);
  return table;
}

DecompositionTable& DecompositionTable::add(const Operator& op, Function function) {
  if (!function) fail("the decomposition of {} is null; give a function", op.name());
  entries_[&op] = std::move(function);
  return *this;
}

DecompositionTable& DecompositionTable::add(const Operator& op,
                                            std::function<Tensor(ListRef<ValueRef>)> function) {
  if (!function) return add(op, Function());
  if (op.schema().results != 1) {
    fail("{} has {} results; give a function that fills them", op.name(), op.schema().results);
  }
  return add(op, [function = std::move(function)](const Operator& /*op*/, ListRef<ValueRef> args,
                                                  std::span<Value> results) {
    results[0] = function(args);
    return results[0].tensor().defined();
  });
}

DecompositionTable& DecompositionTable::add_from_schemas(std::string_view pattern) {
  bool any = false;
  for (const Operator* op : require_operators(pattern)) {
    if (!op->has_decomposition() || op->schema().random) continue;
    add(*op, Function(decompose_by_schema));
    any = true;
  }
  if (!any)
    fail("no operator that \"{}\" matches has a decomposition that a trace can hold", pattern);
  return *this;
}

DecompositionTable& DecompositionTable::remove(std::string_view pattern) {
  for (const Operator* op : require_operators(pattern)) {
    std::erase_if(entries_, [&](const auto& entry) {
      return entry.first == op || entry.first->schema().variant_of == op;
    });
  }
  return *this;
}

const DecompositionTable::Function* DecompositionTable::find(const Operator& op) const {
  auto found = entries_.find(&op);
  if (found == entries_.end()) found = entries_.find(op.schema().variant_of);
  return found != entries_.end() ? &found->second : nullptr;
}

bool DecompositionTable::apply(const Operator& op, ListRef<ValueRef> args,
                               std::span<Value> results) const {
  const Function* function = find(op);
  if (function == nullptr) return false;
  const Expansion expansion(op);
  results = results.first(op.schema().results);
  if (entries_.contains(&op)) {
    if (!(*function)(op, args, results)) return false;
    conform(op, args, results);
    return true;
  }
  const PlainCall plain = plain_call(op, args);
  if (!(*function)(*plain.op, plain.args(), results)) return false;
  call::assign(*plain.destination, results[0].tensor());
  results[0] = *plain.destination;
  return true;
}

}  // namespace opdock
