#include <opdock/device.hpp>
#include <opdock/diagnostics/crosscheck.hpp>
#include <opdock/map_tensors.hpp>

#include <fmt/format.h>

#include "disagreement.hpp"
#include "launch_log.hpp"
#include "plugin_subjects.hpp"

namespace opdock::diagnostics {
namespace {

using conformance::Call;
using conformance::Subject;

const Subject* subject_of(const Operator& op) {
  const auto& all = conformance::subjects();
  const auto found = std::ranges::find(all, op.name(), &Subject::name);
  return found == all.end() ? nullptr : &*found;
}

/// Sets a flag for a scope.
class Setting {
 public:
  Setting(bool& flag, bool value) : flag_(flag), outer_(std::exchange(flag, value)) {}
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { flag_ = outer_; }

 private:
  bool& flag_;
  bool outer_;
};

/// The plain call that an operator computes, with its inputs as they were before it ran.
class Snapshot {
 public:
  Snapshot(const Operator& op, ListRef<ValueRef> args) : call_{&plain_operator(op), {}} {
    std::optional<PlainCall> plain;
    if (&op != call_.op) plain = plain_call(op, args);
    std::vector<Tensor> written;
    for (size_t i = 0; i < args.size(); ++i) {
      if (!writes(op, args, i)) continue;
      for_each_tensor(args[i], [&](const Tensor& tensor) { written.push_back(tensor); });
    }
    for (const ValueRef& arg : plain ? plain->args() : args) {
      const auto keep = [&](const Tensor& tensor) {
        // A copy of a number would promote as a tensor does.
        if (tensor.is_wrapped_number()) return tensor;
        const auto shares = [&](const Tensor& other) { return other.shares_storage(tensor); };
        inputs_.push_back({call_.args.size(), tensor, transfer(tensor, kHost),
                           std::ranges::any_of(written, shares)});
        return inputs_.back().before;
      };
      call_.args.push_back(arg.type() == Type::kDevice ? Value(ValueRef(kHost))
                                                       : map_tensors(arg, keep));
      given_.emplace_back(arg);
    }
  }

  /// In host memory.
  const Call& call() const { return call_; }

  /// The same, with each tensor where it was.
  Call restored() const {
    auto next = inputs_.begin();
    return Call{call_.op, given_}.with_tensors([&](const Tensor& tensor) {
      return tensor.is_wrapped_number() ? tensor : transfer((next++)->before, tensor.device());
    });
  }

  /// Later operators would be judged on the changed input, and so would never show this.
  std::string damage() const {
    for (const Input& input : inputs_) {
      if (input.written || same_bytes(input.before, transfer(input.tensor, kHost))) continue;
      return fmt::format("the kernel changed its input {}",
                         call_.op->schema().arguments[input.position].name);
    }
    return {};
  }

 private:
  struct Input {
    size_t position;
    Tensor tensor;
    Tensor before;
    bool written;
  };

  Call call_;
  std::vector<Value> given_;
  std::vector<Input> inputs_;
};

std::vector<Tensor> on_host(std::span<const Value> results) {
  std::vector<Tensor> tensors;
  for (const Value& result : results) {
    tensors.push_back(result.ref().is_none() ? Tensor() : transfer(result.tensor(), kHost));
  }
  return tensors;
}

conformance::Allowance allowance_for(const Operator& op, const LaunchLog& log,
                                     const Backend& backend) {
  std::vector<const Operator*> launched;
  for (const LaunchLog::Entry& entry : log.entries()) launched.push_back(entry.op);
  return conformance::Allowance::of(op, launched, info_of(backend.device));
}

}  // namespace

Crosscheck::Crosscheck(CrosscheckResult& result, const ir::Node* only)
    : result_(result),
      only_(only),
      reference_(Router::get({.backends = {{.plugin = "reference"}}})),
      patch_(entries()) {}

// A mode would see the same calls, but under one a plugin's kernel for a composite does not run.
std::vector<Patch::Entry> Crosscheck::entries() {
  const Handler handler([this](const Operator& op, ListRef<ValueRef> args,
                               std::span<Value> results) { serve(op, args, results); });
  conformance::add_plugin_subjects();
  std::vector<Patch::Entry> entries;
  for (const Operator* op : all_operators()) {
    const Operator* plain = &plain_operator(*op);
    if (subject_of(*plain) != nullptr && conformance::have_oracles({&plain, 1})) {
      entries.emplace_back(*op, Key::kBackend, handler);
    }
  }
  return entries;
}

void Crosscheck::serve(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  if (busy_ || result_.first || (only_ != nullptr && node_ != only_)) {
    redispatch(op, args, results);
    return;
  }
  const Setting busy(busy_, true);
  check(op, args, results.first(op.schema().results));
}

void Crosscheck::check(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  const Snapshot snapshot(op, args);
  LaunchLog log;
  {
    const UseWatcher watch(log);
    redispatch(op, args, results);
  }
  if (log.entries().empty()) return;
  const auto suspect = std::ranges::find_if(log.entries(), [&](const LaunchLog::Entry& entry) {
    return entry.backend != reference_.backends().front();
  });
  if (suspect == log.entries().end()) {
    ++result_.on_reference;
    return;
  }
  ++result_.checked;

  const Call& call = snapshot.call();
  const std::vector<Tensor> actual = on_host(results);
  const std::string damage = snapshot.damage();
  std::string cause = strict_disagreement(reference_, *subject_of(*call.op), call, actual,
                                          allowance_for(*call.op, log, *suspect->backend));
  if (!damage.empty()) cause = damage;
  if (cause.empty()) return;

  const Backend* server = log.server_of(*call.op);
  if (server == nullptr && call.op->has_decomposition()) {
    if (find_in_pieces(*call.op, snapshot.restored().refs())) return;
    // Each piece is within its bound, and their errors may add up to more than one kernel's.
    if (damage.empty() && loose_disagreement(reference_, call, actual).empty()) return;
  }
  const bool own_kernel = server != nullptr && server != reference_.backends().front();
  Disagreement found{.op = call.op,
                     .backend = own_kernel ? server : suspect->backend,
                     .cause = std::move(cause),
                     .arguments = call.describe_arguments(),
                     .node = node_};
  for (const auto& [launched, backend] : log.entries()) {
    if (launched != call.op && backend == found.backend) found.helpers.push_back(launched);
  }
  result_.first = std::move(found);
}

/// A decomposition's calls lie below the patch, so this runs it again above.
bool Crosscheck::find_in_pieces(const Operator& op, ListRef<ValueRef> args) {
  CrosscheckResult counts = result_;
  {
    const Setting idle(busy_, false);
    std::vector<Value> ignored(op.schema().results);
    try {
      op.decompose(args, ignored);
    } catch (const Error&) {
      // What follows a wrong piece may well fail, as on a bad index.
      if (!result_.first) throw;
    }
  }
  counts.first = std::move(result_.first);
  result_ = std::move(counts);
  if (result_.first) result_.first->within.insert(result_.first->within.begin(), &op);
  return result_.first.has_value();
}

}  // namespace opdock::diagnostics
