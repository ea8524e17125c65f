#include <opdock/fail.hpp>
#include <opdock/logging.hpp>
#include <opdock/subclass.hpp>

namespace opdock {
namespace {

class Logged : public Subclass {
 public:
  explicit Logged(std::shared_ptr<CallLog> log) : log_(std::move(log)) {}

  bool dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    log_->record(op, args, results, [&] {
      call_default(op, args, results);
      adopt(args, results);
    });
    return true;
  }

  bool same_kind(const Subclass& other) const override {
    const auto* logged = dynamic_cast<const Logged*>(&other);
    return logged != nullptr && logged->log_ == log_;
  }

 private:
  std::shared_ptr<CallLog> log_;
};

}  // namespace

Tensor logging_tensor(const Tensor& plain, std::shared_ptr<CallLog> log) {
  if (log == nullptr) fail("a logging tensor needs a log, and this one is null");
  return make_subclass(plain, std::make_shared<Logged>(std::move(log)));
}

}  // namespace opdock
