#pragma once

#include <opdock/backend.hpp>

#include <optional>

namespace opdock {

/// The operators that a plugin defines while it opens. They end with this, unless it keeps them.
/// The loader's lock must be held throughout.
class OperatorOffer {
 public:
  OperatorOffer() = default;
  OperatorOffer(const OperatorOffer&) = delete;
  OperatorOffer& operator=(const OperatorOffer&) = delete;
  ~OperatorOffer();

  /// It does nothing for a library that has defined them before, under other options.
  void offer(const Backend& plugin, const OpdockSchemas& schemas) noexcept;
  const std::optional<Error>& error() const { return error_; }
  void keep();

 private:
  std::filesystem::path library_;  ///< empty until there is an offer
  std::vector<const Operator*> defined_;
  std::optional<Error> error_;
};

}  // namespace opdock
