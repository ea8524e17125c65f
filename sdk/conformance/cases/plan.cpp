#include "cases/plan.hpp"

#include <fmt/format.h>

namespace opdock::conformance {
namespace {

/// Costly probes always run in the dtype that most calls use, on the large cases and the first.
uint64_t rarity_of(const Probe& probe, const Subject& subject, const WrittenCase& written,
                   DType dtype) {
  if (!probe.costly) return 1;
  const bool main_case = written.large || &written == subject.cases.data();
  return (dtype == leading_dtype(written) ? 1 : 8) * (main_case ? 1 : 4);
}

}  // namespace

DType leading_dtype(const WrittenCase& written) {
  return written.dtypes.contains(kFloat32) ? kFloat32 : listed(written.dtypes).back();
}

void for_each_case(const Subject& subject, const std::function<void(const Case&)>& visit) {
  const Operator& op = *find_operator(subject.name);
  for (const WrittenCase& written : subject.cases) {
    const std::vector<Probe> probes = probes_for(subject, op, written);
    for (int variant = 0; variant < written.variants; ++variant) {
      std::string number = fmt::to_string(&written - subject.cases.data() + 1);
      if (written.variants > 1) number += fmt::format(".{}", variant + 1);
      for (const DType dtype : listed(written.dtypes)) {
        for (const Probe& probe : probes) {
          visit({fmt::format("{}/{}/{}/{}", subject.name, name(dtype), number, probe.name), subject,
                 op, written, variant, dtype, probe, rarity_of(probe, subject, written, dtype)});
        }
      }
    }
  }
}

}  // namespace opdock::conformance
