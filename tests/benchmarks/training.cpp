// Prints the median seconds of a ResNet-18 training step, and saves what the first step gave:
//     opdock_training eager|traced INPUTS OUTCOME RUNS
#include <support/resnet.hpp>

#include <iostream>

#include "median_seconds.hpp"

int main(int argc, char** argv) try {
  using namespace opdock;
  const std::vector<std::string> words(argv, argv + argc);
  configure({.backends = {{"onednn"}}, .fallback = FallbackPolicy::kError});
  const test::ResNetStep step(read_safetensors(words.at(2)));
  const ir::Interpreter replay(trace(step, step.inputs(), {.kind = TraceKind::kFake}));
  const auto run = [&] {
    if (words.at(1) == "eager") return step(step.inputs());
    const NoGrad backward_is_in_the_graph;
    return replay(step.inputs());
  };
  write_safetensors(words.at(3), step.outcome(run()));
  std::cout << median_seconds(std::stoul(words.at(4)), run) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
