#include <algorithm>

#include "table.hpp"

namespace opdock::conformance {
namespace {

std::vector<Subject>& all_subjects() {
  static std::vector<Subject> all(generated_subjects().begin(), generated_subjects().end());
  return all;
}

}  // namespace

std::span<const Subject> subjects() { return all_subjects(); }

void add_subject(const Subject& subject) {
  std::vector<Subject>& all = all_subjects();
  if (std::ranges::count(all, subject.name, &Subject::name) == 0) all.push_back(subject);
}

}  // namespace opdock::conformance
