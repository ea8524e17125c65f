// For tests that link opdock::opdock.
#pragma once

#include <opdock/opdock.hpp>

#include <gmock/gmock.h>
#include <support/error_of.hpp>

#include <string>
#include <vector>

namespace opdock::test {

/// In row-major order, read with no operator.
inline std::vector<double> elements(const Tensor& tensor) {
  std::vector<double> values;
  Dims index(tensor.sizes().size(), 0);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    values.push_back(tensor.at(index).to_double());
    for (size_t d = index.size(); d-- > 0;) {
      index[d] = (index[d] + 1) % tensor.sizes()[d];
      if (index[d] != 0) break;
    }
  }
  return values;
}

inline std::vector<int64_t> listed(IntList list) { return {list.begin(), list.end()}; }

/// float32 elements 0, 1, 2... under these sizes.
inline Tensor counting(IntList sizes) {
  Tensor result = allocate_tensor(sizes, kFloat32);
  for (int64_t i = 0; i < result.numel(); ++i) {
    static_cast<float*>(result.abi().dl.data)[i] = static_cast<float>(i);
  }
  return result;
}

inline Config backends(std::string_view list) {
  Config config;
  config.select_backends(list);
  return config;
}

/// Collects the warnings of its lifetime.
class Warnings {
 public:
  Warnings() : outer_(set_log_handler(collect)) { messages_.clear(); }
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings() { set_log_handler(outer_); }

  const std::vector<std::string>& all() const { return messages_; }

 private:
  static void collect(LogLevel level, std::string_view message) {
    if (level == LogLevel::kWarning) messages_.emplace_back(message);
  }

  static inline std::vector<std::string> messages_;
  LogHandler outer_;
};

}  // namespace opdock::test

/// Expects an error whose message holds `text`.
#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT(::opdock::test::error_of([&] { statement; }), ::testing::HasSubstr(text))
