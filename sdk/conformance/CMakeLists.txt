find_package(nlohmann_json 3.11 REQUIRED)

set(table ${opdock_GENERATED}/conformance_table.cpp)
add_library(opdock_conformance STATIC
  ${table}
  call.cpp
  cases/draft.cpp
  cases/layouts.cpp
  cases/plan.cpp
  cases/probes.cpp
  cases/sizes.cpp
  cases/values.cpp
  elements.cpp
  judge/compare.cpp
  judge/errors.cpp
  judge/gradient_bound.cpp
  judge/norm_rules.cpp
  judge/oracle.cpp
  judge/rules.cpp
  report/json.cpp
  report/text.cpp
  report/totals.cpp
  run/buffer.cpp
  run/check.cpp
  run/crash_notice.cpp
  run/gradients.cpp
  run/inputs.cpp
  run/run.cpp
  run/target.cpp
  run/trial.cpp
  subjects.cpp
  suites/suites.cpp)
add_dependencies(opdock_conformance opdock_generated)
target_include_directories(opdock_conformance PUBLIC include PRIVATE .)
target_link_libraries(opdock_conformance PUBLIC opdock_ops
  PRIVATE opdock_transforms nlohmann_json::nlohmann_json)
# A fused multiply-add would make the drawn numbers differ between machines.
target_compile_options(opdock_conformance PRIVATE -ffp-contract=off)
# These take long to optimise, and little time to run.
set_property(SOURCE ${table} cases/probes.cpp report/json.cpp report/text.cpp
  PROPERTY COMPILE_OPTIONS -O0)
