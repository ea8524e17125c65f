#include "history.hpp"

#include <opdock/fail.hpp>

#include "storage_record.hpp"

namespace opdock::autograd {

/// What autograd keeps on a tensor.
struct Variable : Attachment {
  explicit Variable(Edge history) : Attachment(Key::kAutograd), edge(std::move(history)) {}

  /// Null until the tensor has a view. Threads may make the first views at once.
  Family* family() const {
    return has_family.load(std::memory_order_acquire) ? owner.get() : nullptr;
  }
  void join(std::shared_ptr<Family> joined) {
    owner = std::move(joined);
    has_family.store(true, std::memory_order_release);
  }

  Edge edge;
  uint64_t generation = 0;  ///< the family's, when `edge` was set
  std::shared_ptr<Family> owner;
  std::atomic<bool> has_family = false;
  bool is_view = false;  ///< of its family's `base`
};

namespace {

std::unique_lock<std::mutex> lock_unless_sealed(Family& family) {
  return family.seal == Seal::kNone ? std::unique_lock(family.mutex)
                                    : std::unique_lock<std::mutex>();
}

Variable* own_variable(const Tensor& tensor) {
  return static_cast<Variable*>(tensor.attachment(Key::kAutograd));
}

Variable& attach_variable(const Tensor& tensor, Edge edge) {
  auto variable = std::make_unique<Variable>(std::move(edge));
  Variable& attached = *variable;
  tensor.attach(std::move(variable));
  tensor.impl()->keys = tensor.impl()->keys | Key::kAutograd;
  return attached;
}

std::shared_ptr<Family> new_family(const Tensor& first, const Edge& edge) {
  auto family = std::make_shared<Family>();
  family->contents.edge = edge;
  family->contents.region = Region(first);
  family->contents.dtype = first.dtype();
  family->base = family->contents.region;
  return family;
}

/// Lets a tensor that autograd does not know join the family that its storage has for it. Without
/// `start`, it gives null if there is none.
Variable* join_storage_family(const Tensor& tensor, bool start) {
  Storage& storage = tensor.storage();
  const std::scoped_lock lock(mutex_of(&storage));
  if (Variable* joined_meanwhile = own_variable(tensor)) return joined_meanwhile;
  auto& families = record_of(storage).families;
  auto found = families.find(tensor.impl()->family);
  if (found == families.end()) {
    if (!start) return nullptr;
    found = families.emplace(tensor.impl()->family, new_family(tensor, {})).first;
    found->second->base.reset();
    storage.keys = storage.keys | Key::kAutograd;
  }
  auto variable = std::make_unique<Variable>(Edge());
  variable->join(found->second);
  tensor.attach(std::move(variable));
  return own_variable(tensor);
}

Variable* variable_of(const Tensor& tensor) {
  if (!tensor.defined() || !tensor.keys().has(Key::kAutograd)) return nullptr;
  Variable* own = own_variable(tensor);
  return own != nullptr ? own : join_storage_family(tensor, false);
}

bool is_alone_over_storage(const Tensor& tensor) {
  return tensor.storage().references.load(std::memory_order_acquire) == 1;
}

Edge current_history(Family& family, const Variable& member, const Tensor& tensor) {
  Contents& contents = family.contents;
  if (!family.base) return contents.read(Region(tensor));
  if (!contents.region.is_same(*family.base) && family.base->fills_span_of(contents.region)) {
    contents = {contents.read(*family.base), *family.base, contents.dtype};
  }
  const bool is_all = !member.is_view && contents.region.is_same(*family.base);
  return is_all ? contents.edge : contents.read(Region(tensor));
}

/// Whether a view that autograd did not see being made has since become a leaf, or its base has.
bool shares_family_with_leaf(const Tensor& tensor) {
  Storage& storage = tensor.storage();
  if (storage.attachment(Key::kAutograd) == nullptr || is_alone_over_storage(tensor)) return false;
  std::shared_ptr<Family> freed_after_the_lock;
  const std::scoped_lock lock(mutex_of(&storage));
  for (const auto& [family, leaf] : record_of(storage).leaves) {
    if (family != tensor.impl()->family) continue;
    freed_after_the_lock = leaf.lock();
    if (freed_after_the_lock && freed_after_the_lock->seal == Seal::kLeaf) return true;
  }
  return false;
}

}  // namespace

bool has_history(const Tensor& tensor) {
  const Variable* variable = variable_of(tensor);
  if (variable == nullptr) return false;
  Family* family = variable->family();
  if (family == nullptr) return static_cast<bool>(variable->edge);
  const auto lock = lock_unless_sealed(*family);
  return static_cast<bool>(variable->generation == family->generation ? variable->edge
                                                                      : family->contents.edge);
}

Edge history_of(const Tensor& tensor) {
  Variable* variable = variable_of(tensor);
  if (variable == nullptr) return {};
  Family* family = variable->family();
  if (family == nullptr) return variable->edge;
  if (family->seal == Seal::kUndeclaredAlias && tensor.version() != family->sealed_version) {
    fail(
        "an argument is the result of a function that returned an alias, and its elements were "
        "changed in place since; make that function return a clone");
  }
  const auto lock = lock_unless_sealed(*family);
  if (variable->generation != family->generation) {
    variable->edge = current_history(*family, *variable, tensor);
    variable->generation = family->generation;
  }
  return variable->edge;
}

Seal seal_of(const Tensor& tensor) {
  const Variable* variable = variable_of(tensor);
  const Family* family = variable != nullptr ? variable->family() : nullptr;
  return family != nullptr ? family->seal : Seal::kNone;
}

void set_history(const Tensor& tensor, Edge edge) { attach_variable(tensor, std::move(edge)); }

void set_history(const Tensor& tensor, Edge edge, Seal seal) {
  std::shared_ptr<Family> family = new_family(tensor, edge);
  family->seal = seal;
  family->sealed_version = tensor.version();
  attach_variable(tensor, std::move(edge)).join(std::move(family));
}

void set_leaf_history(const Tensor& tensor, Edge edge) {
  set_history(tensor, std::move(edge), Seal::kLeaf);
  if (is_alone_over_storage(tensor)) return;
  const std::scoped_lock lock(mutex_of(&tensor.storage()));
  auto& leaves = record_of(tensor.storage()).leaves;
  if (leaves.size() == leaves.capacity()) {
    std::erase_if(leaves, [](const auto& leaf) { return leaf.second.expired(); });
  }
  leaves.emplace_back(tensor.impl()->family, own_variable(tensor)->owner);
}

void forget_history(const Tensor& tensor) {
  if (!has_history(tensor)) return;
  Variable& variable = *variable_of(tensor);
  if (Family* family = variable.family()) {
    Edge freed_after_the_lock;
    const std::scoped_lock lock(family->mutex);
    if (family->base ? variable.is_view : !Region(tensor).fills_span_of(family->contents.region)) {
      fail("a view cannot lose its history in place, since its base would keep it; use detach");
    }
    std::swap(family->contents.edge, freed_after_the_lock);
    family->seal = Seal::kNone;
    variable.generation = family->generation;
  }
  variable.edge = {};
}

Tensor adopt_result(const Tensor& result, Edge edge, bool shares) {
  if (!shares && own_variable(result) == nullptr) {
    set_history(result, std::move(edge));
    return {};
  }
  Tensor alias = hidden_alias(result);
  set_history(alias, std::move(edge), Seal::kUndeclaredAlias);
  return alias;
}

Tensor with_history(const Tensor& tensor, const Edge& edge) {
  if (!tensor.defined() || history_of(tensor) == edge) return tensor;
  Tensor alias = hidden_alias(tensor);
  set_history(alias, edge);
  return alias;
}

void prepare_write(const Tensor& tensor, bool recorded) {
  const Seal seal = seal_of(tensor);
  switch (seal == Seal::kNone && recorded && shares_family_with_leaf(tensor) ? Seal::kLeaf : seal) {
    case Seal::kNone:
      break;
    case Seal::kLeaf:
      fail(
          "cannot write to a leaf that requires a gradient, or to a view of one; write under "
          "NoGrad, or to a clone");
    case Seal::kViewUnderNoGrad:
      fail(
          "cannot write to a view that was made under NoGrad of a tensor that requires a gradient; "
          "put both the view and the write under NoGrad, or neither");
    case Seal::kAccumulatedGradient:
      if (!recorded) break;
      fail(
          "cannot write a value that requires a gradient to an accumulated gradient; write under "
          "NoGrad, or to a clone");
    case Seal::kUndeclaredAlias:
      fail("cannot write to the result of a function that returned an alias; write to a clone");
  }
  if (!recorded || variable_of(tensor) != nullptr) return;
  if (is_alone_over_storage(tensor)) {
    set_history(tensor, {});
  } else {
    join_storage_family(tensor, true);
  }
}

void note_written(const Tensor& tensor, Edge value) {
  Variable& variable = *own_variable(tensor);
  std::unique_lock<std::mutex> lock;
  if (Family* family = variable.family()) {
    lock = std::unique_lock(family->mutex);
    family->contents.write(Region(tensor), value);
    ++family->generation;
    if (variable.is_view) return;  // it reads its history from the base
    variable.generation = family->generation;
  }
  variable.edge = std::move(value);
}

ViewSource::ViewSource(const Tensor& tensor) : tensor_(tensor), variable_(variable_of(tensor)) {
  if (variable_ == nullptr) return;
  if (Family* family = variable_->family()) {
    const auto lock = lock_unless_sealed(*family);
    generation_ = family->generation;
    return;
  }
  const std::scoped_lock lock(mutex_of(&tensor.storage()));
  if (variable_->family() == nullptr) variable_->join(new_family(tensor, variable_->edge));
}

void ViewSource::add(const Tensor& view, Edge edge) const {
  if (variable_ == nullptr) return;
  Variable& variable = attach_variable(view, std::move(edge));
  if (view.dtype() != tensor_.dtype()) return;
  variable.generation = generation_;
  variable.is_view = variable_->owner->base.has_value();
  variable.join(variable_->owner);
}

void ViewSource::add_by_position(const Tensor& view) const {
  if (variable_ == nullptr) return;
  const Region place(view);
  const Region own(tensor_);
  Edge edge;
  if (view.dtype() == tensor_.dtype() && own.fills_span_of(place)) {
    edge = Contents{history_of(tensor_), own, view.dtype()}.read(place);
  } else if (view.dtype() == tensor_.dtype()) {
    const auto lock = lock_unless_sealed(*variable_->owner);
    edge = variable_->owner->contents.read(place);
  }
  add(view, std::move(edge));
}

void ViewSource::add_under_no_grad(const Tensor& view) const {
  if (has_history(tensor_)) {
    set_history(view, {}, Seal::kViewUnderNoGrad);
  } else {
    add(view, {});
  }
}

}  // namespace opdock::autograd
