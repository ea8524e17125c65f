#pragma once

#include <support/tensors.hpp>

namespace opdock::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Options = std::map<std::string, std::string>;

/// Lazy unless the options say otherwise, so that a missing wait fails every time. Equal options
/// share a backend, its memory and its counts, so each call gets an unreachable fault of its own.
inline Config sim(Options options = {}, FallbackPolicy fallback = FallbackPolicy::kError) {
  static int64_t serial = 1'000'000'000;
  options.try_emplace("lazy", options.contains("streams") ? "false" : "true");
  options.try_emplace(options.contains("fail_copy") ? "fail_kernel" : "fail_copy",
                      std::to_string(++serial));
  return {.backends = {{.plugin = "sim", .options = std::move(options)}}, .fallback = fallback};
}

inline Tensor uploaded(const Tensor& tensor) { return transfer(tensor, default_device()); }

inline std::vector<std::string> fallbacks() {
  std::vector<std::string> result;
  for (const Fallback& fallback : Router::current().fallbacks()) {
    result.push_back(std::string(fallback.op->name()) + " " + fallback.served_by->name + " " +
                     std::to_string(fallback.calls));
  }
  return result;
}

/// Runs `program` with the host and then with `device` as the default.
template <class Program>
void expect_as_on_host(Device device, const Program& program) {
  const auto run = [&](Device where) {
    const UseDevice there(where);
    return program();
  };
  const Tensor expected = run(kHost);
  const Tensor actual = run(device);
  EXPECT_EQ(describe(actual.device()), describe(device));
  EXPECT_EQ(compare(actual, expected).difference, "");
  EXPECT_EQ(listed(actual.strides()), listed(expected.strides()));
}

}  // namespace opdock::test
