find_package(nlohmann_json 3.11 REQUIRED)
find_package(inja 3.5 REQUIRED)
find_package(Threads REQUIRED)

file(READ report/page.html.inja html_template)
file(READ report/junit.xml.inja junit_template)
configure_file(report/templates.cpp.in templates.cpp @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  report/page.html.inja report/junit.xml.inja)

set(table ${opdock_GENERATED}/conformance_table.cpp)
add_library(opdock_conformance STATIC
  ${table}
  ${CMAKE_CURRENT_BINARY_DIR}/templates.cpp
  call.cpp
  cases/draft.cpp
  cases/layouts.cpp
  cases/plan.cpp
  cases/probes.cpp
  cases/sizes.cpp
  cases/values.cpp
  elements.cpp
  judge/allowance.cpp
  judge/compare.cpp
  judge/errors.cpp
  judge/gradient_bound.cpp
  judge/norm_rules.cpp
  judge/oracle.cpp
  judge/rules.cpp
  report/device.cpp
  plugin_subjects.cpp
  report/html.cpp
  report/json.cpp
  report/junit.cpp
  report/markup.cpp
  report/text.cpp
  report/totals.cpp
  report/wording.cpp
  run/buffer.cpp
  run/busy_work.cpp
  run/check.cpp
  run/gradients.cpp
  run/inputs.cpp
  run/settings.cpp
  run/target.cpp
  run/trial.cpp
  run/witness.cpp
  runner/command.cpp
  runner/diagnose.cpp
  runner/expectations.cpp
  runner/messages.cpp
  runner/plan.cpp
  runner/process.cpp
  runner/run.cpp
  runner/schedule.cpp
  runner/serve.cpp
  runner/session.cpp
  runner/sizes.cpp
  runner/worker.cpp
  subjects.cpp
  suites/abi.cpp
  suites/bench.cpp
  suites/calls.cpp
  suites/device_table.cpp
  suites/linkage.cpp
  suites/memory.cpp
  suites/own_backend.cpp
  suites/streams.cpp
  suites/suites.cpp)
add_dependencies(opdock_conformance opdock_generated)
target_include_directories(opdock_conformance PUBLIC include PRIVATE .)
target_link_libraries(opdock_conformance PUBLIC opdock_ops
  PRIVATE opdock_text opdock_custom nlohmann_json::nlohmann_json pantor::inja Threads::Threads
          ${CMAKE_DL_LIBS})
# A fused multiply-add would make the drawn numbers differ between machines.
target_compile_options(opdock_conformance PRIVATE -ffp-contract=off)
# These take long to optimise, and little time to run.
set_property(SOURCE ${table} cases/probes.cpp report/html.cpp report/json.cpp
  report/junit.cpp report/markup.cpp report/text.cpp runner/diagnose.cpp
  PROPERTY COMPILE_OPTIONS -O0)
set_property(SOURCE suites/abi.cpp suites/calls.cpp suites/linkage.cpp suites/memory.cpp
  suites/own_backend.cpp suites/streams.cpp PROPERTY COMPILE_OPTIONS -O0)
