// A line of text for each call, from a mode or from a tensor.
#pragma once

#include <opdock/mode.hpp>

#include <functional>
#include <iosfwd>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace opdock {

/// Writes calls as `$2: float32[3] = aten::add.Tensor($0, $1)`. A tensor keeps its name while it
/// lives, and the log keeps none alive. Any number of threads may use it.
class OPDOCK_API CallLog {
 public:
  /// Keeps the lines, for `text()`.
  CallLog() = default;
  /// Writes each line to `stream` instead, which must outlive the log's last call.
  explicit CallLog(std::ostream& stream) : stream_(&stream) {}

  /// From now on the tensor is `$name`.
  void name(const Tensor& tensor, std::string_view name);

  /// Runs `call`, which fills `results`, and logs what it gave or that it failed.
  void record(const Operator& op, ListRef<ValueRef> args, std::span<const Value> results,
              const std::function<void()>& call);

  std::string text() const;

 private:
  struct Name {
    /// Tells the tensor from a later one at its address.
    std::vector<int64_t> identity;
    std::string text;
  };

  const std::string* find(const Tensor& tensor) const;
  std::string define(const Tensor& tensor);
  std::string use(const Tensor& tensor);
  std::string call_text(const Operator& op, ListRef<ValueRef> args);
  void write(const std::string& line);

  mutable std::mutex mutex_;
  std::ostream* stream_ = nullptr;
  std::string text_;
  /// Addresses are reused, so this grows with the most tensors alive at once, and not with time.
  std::unordered_map<const TensorImpl*, Name> names_;
  uint64_t next_ = 0;
};

class OPDOCK_API LoggingMode : public Mode, public CallLog {
 public:
  using CallLog::CallLog;

  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override;
};

/// An alias of `plain` that logs each call that it takes part in, as the results then do.
OPDOCK_API Tensor logging_tensor(const Tensor& plain, std::shared_ptr<CallLog> log);

}  // namespace opdock
