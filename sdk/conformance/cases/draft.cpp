#include "cases/draft.hpp"

namespace opdock::conformance {

Draft::Draft(const Operator& op, const WrittenCase& written, const Recipe& recipe)
    : context_(written.context), recipe_(recipe), choices_(recipe.choices), call_{&op, {}} {
  for (const Argument& argument : op.schema().arguments) {
    call_.args.emplace_back(argument.type == Type::kDType ? dtype() : argument.default_value);
  }
  written.write(*this);
}

int64_t Draft::each(int64_t count) {
  const int64_t digit = recipe_.variant % count;
  recipe_.variant /= static_cast<int>(count);
  return digit;
}

DType Draft::each_of(DTypeSet dtypes) {
  const std::vector<DType> list = listed(dtypes);
  return list[static_cast<size_t>(each(std::ssize(list)))];
}

void Draft::set_tensors(size_t position, ListRef<std::optional<TensorDraft>> tensors) {
  if (call_.op->schema().arguments[position].type == Type::kTensorList) {
    set(position, TensorList(std::vector<Tensor>(tensors.size())));
  }
  size_t item = 0;
  for (const std::optional<TensorDraft>& tensor : tensors) {
    if (tensor) slots_.push_back({position, item, *tensor});
    ++item;
  }
}

Call Draft::complete(TensorList tensors) const {
  Call call = call_;
  for (size_t i = 0; i < slots_.size(); ++i) {
    Value& arg = call.args[slots_[i].position];
    if (arg.ref().type() != Type::kTensorList) {
      arg = tensors[i];
      continue;
    }
    const TensorList old = arg.ref().tensors();
    std::vector<Tensor> list(old.begin(), old.end());
    list[slots_[i].item] = tensors[i];
    arg = Value(TensorList(list));
  }
  return call;
}

std::vector<DType> listed(DTypeSet dtypes) {
  std::vector<DType> list;
  for (const DType dtype : kDTypes) {
    if (dtypes.contains(dtype)) list.push_back(dtype);
  }
  return list;
}

}  // namespace opdock::conformance
