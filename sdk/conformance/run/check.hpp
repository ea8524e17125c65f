// One call, on the reference and on the plugin.
#pragma once

#include "judge/oracle.hpp"
#include "run/inputs.hpp"
#include "run/witness.hpp"

namespace opdock::conformance {

Outcome failed(const Call& call, std::string cause, std::vector<std::string> arguments);

/// Whether the operator has the variant that the case's probe calls.
bool has_destination(const Case& of);

/// Whether an error says no more than that the call is too much for the device.
bool exceeds_device(const Target& target, const Case& of, const Error& error);

/// Whether an int64 result does not fit where int32 stands for it.
bool must_overflow(const Target& target, const Expected& expected);

/// What came of a call on the plugin.
struct Answer {
  std::vector<Tensor> results = {};
  std::optional<Error> error = {};

  /// Waits for this thread's stream, and brings the results to the host.
  void collect(Device device);
};

/// The plugin's side of a call. Its steps come in the order in which they are declared, and the
/// inputs are sent before it starts.
class Check {
 public:
  enum class Watch : uint8_t {
    kGuards,    ///< every output is guarded, for which the call may have to wait
    kLaunches,  ///< only who serves the call
    kNothing,   ///< it takes the core's fast path, and counts as native
  };

  Check(const Target& target, const Case& of, Inputs& inputs, const Expected& expected);

  /// Turns the call into the variant that the probe wants. False if the result does not suit it.
  bool aim(Random& random);
  void start(Watch watch);
  Outcome finish();

 private:
  DType dtype_of(const Tensor& result) const;
  std::string find_damage() const;
  std::string judge() const;
  bool may_overflow_on_the_way() const;

  const Target& target_;
  const Case& case_;
  Inputs& inputs_;
  const Expected& expected_;
  Call call_;
  Call image_;
  /// A call that writes to its input is described before it runs.
  std::vector<std::string> arguments_;
  std::optional<Buffer> out_;
  const Buffer* written_ = nullptr;
  Witness witness_;
  Watch watch_ = Watch::kNothing;
  Answer answer_;
};

/// The plugin answers `times` times.
Outcome check_call(const Target& target, const Case& of, Inputs& inputs, Random& random, int times,
                   Check::Watch watch = Check::Watch::kGuards);

}  // namespace opdock::conformance
