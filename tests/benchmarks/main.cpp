#include "case.hpp"

int main(int argc, char** argv) {
  [[maybe_unused]] const side::Session session;
  side::add_call_cases();
  side::add_autograd_cases();
  side::add_small_cases();
  side::add_large_cases();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
