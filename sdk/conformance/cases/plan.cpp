#include "cases/plan.hpp"

#include <fmt/format.h>

namespace opdock::conformance {
namespace {

/// The dtype that most calls use gets every case. The others share the costly ones.
uint64_t rarity_of(const Probe& probe, const WrittenCase& written, DType dtype) {
  const DType leading =
      written.dtypes.contains(kFloat32) ? kFloat32 : listed(written.dtypes).back();
  return probe.costly && dtype != leading ? 8 : 1;
}

}  // namespace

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
                 op, written, variant, dtype, probe, rarity_of(probe, written, dtype)});
        }
      }
    }
  }
}

}  // namespace opdock::conformance
