#include <opdock/conformance.hpp>

namespace opdock::conformance {

Tally& Tally::operator+=(const Tally& other) {
  native += other.native;
  decomposed += other.decomposed;
  unsupported += other.unsupported;
  failed += other.failed;
  expected += other.expected;
  skipped += other.skipped;
  return *this;
}

Tally OperatorReport::total() const {
  Tally sum = gradients;
  sum += checks;
  for (const auto& [dtype, tally] : dtypes) sum += tally;
  return sum;
}

Tally Report::total() const {
  Tally sum;
  for (const OperatorReport& op : operators) sum += op.total();
  for (const OperatorReport& suite : suites) sum += suite.total();
  return sum;
}

Tally Report::gradients() const {
  Tally sum;
  for (const OperatorReport& op : operators) sum += op.gradients;
  return sum;
}

bool Report::ok() const { return total().failed == 0 && problems.empty(); }

}  // namespace opdock::conformance
