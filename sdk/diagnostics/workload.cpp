#include "workload.hpp"

#include <opdock/fake.hpp>
#include <opdock/flop_counter.hpp>
#include <opdock/ir/graph.hpp>
#include <opdock/map_tensors.hpp>

#include <algorithm>
#include <cmath>

namespace opdock::diagnostics {
namespace {

double bytes_of(const Tensor& tensor) {
  return static_cast<double>(tensor.numel()) * static_cast<double>(element_size(tensor.dtype()));
}

bool takes_indices(const Operator& op) {
  return std::ranges::any_of(op.schema().arguments, [](const Argument& argument) {
    return argument.name == "index" || argument.name == "indices";
  });
}

double traffic(const Operator& op, ListRef<ValueRef> args, std::span<const Value> results) {
  double written = 0;
  for (const Value& result : results) {
    for_each_tensor(result.ref(), [&](const Tensor& tensor) { written += bytes_of(tensor); });
  }
  // A look-up reads no more of its table than it gives.
  const double most = takes_indices(op) ? written : HUGE_VAL;
  double read = 0;
  for (const ValueRef& arg : args) {
    for_each_tensor(arg, [&](const Tensor& tensor) { read += std::min(bytes_of(tensor), most); });
  }
  return read + written;
}

/// That of the result, unless that holds truths or positions: then that of the inputs.
DType computing_dtype(ListRef<ValueRef> args, std::span<const Value> results) {
  const bool gives_tensor = !results.empty() && results[0].ref().type() == Type::kTensor;
  DType dtype = gives_tensor ? results[0].tensor().dtype() : kBool;
  for (const ValueRef& arg : args) {
    for_each_tensor(arg, [&](const Tensor& tensor) {
      const bool wider = dtype == kBool || (is_floating(tensor.dtype()) && !is_floating(dtype));
      if (wider && !tensor.is_wrapped_number()) dtype = tensor.dtype();
    });
  }
  return dtype;
}

class Survey : public Mode {
 public:
  /// The calls from now on are the pieces of one call of `op`, or if that is null their own.
  void start_whole(const Operator* op, DType dtype) {
    whole_.reset();
    if (op == nullptr) return;
    whole_ = position_of(*op, dtype);
    ++demands_[*whole_].calls;
  }

  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    const Operator& plain = plain_operator(op);
    const bool has_slot = !plain.schema().dtypes.empty();
    if (!has_slot && plain.schema().kind == OpKind::kComposite && op.has_decomposition()) {
      const UseMode again(*this);
      op.decompose(args, results);
      return;
    }
    const int64_t before = flops_.total();
    {
      const UseMode count(flops_);
      op.call(args, results);
    }
    const bool is_view = plain.schema().kind == OpKind::kView;
    if (!has_slot && (whole_ || !is_view)) return;
    results = results.first(op.schema().results);
    Demand& demand =
        demands_[whole_ ? *whole_ : position_of(plain, computing_dtype(args, results))];
    if (!whole_) ++demand.calls;
    if (is_view) return;
    demand.work += static_cast<double>(flops_.total() - before) + traffic(plain, args, results);
  }

  const std::vector<Demand>& demands() const { return demands_; }

 private:
  size_t position_of(const Operator& op, DType dtype) {
    for (size_t i = 0; i < demands_.size(); ++i) {
      if (demands_[i].op == &op && demands_[i].dtype == dtype) return i;
    }
    demands_.push_back({&op, dtype});
    return demands_.size() - 1;
  }

  FlopCounter flops_;
  std::vector<Demand> demands_;
  std::optional<size_t> whole_;
};

}  // namespace

std::vector<Demand> workload(const Model& model,
                             const std::function<bool(const Operator&, DType)>& has_kernel) {
  std::vector<Tensor> inputs;
  for (const Port& port : model.inputs()) {
    inputs.push_back(make_fake(IntList(port.sizes), {}, port.dtype));
  }
  Survey survey;
  const FakeMode fake;
  const UseMode use(survey);
  // A composite expands before a mode sees it, so those that a kernel takes are found by node.
  model.run(inputs, [&](const ir::Node& node) {
    const Operator& op = plain_operator(*node.op);
    const bool may_be_whole = op.schema().kind == OpKind::kComposite &&
                              !op.schema().dtypes.empty() && model.graph()[node.results[0]].meta;
    const DType dtype = may_be_whole ? model.graph()[node.results[0]].meta->dtype : kBool;
    survey.start_whole(may_be_whole && has_kernel(op, dtype) ? &op : nullptr, dtype);
  });
  return survey.demands();
}

}  // namespace opdock::diagnostics
