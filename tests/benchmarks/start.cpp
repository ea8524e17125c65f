// A whole process that adds two tensors. It prints its peak memory in KiB, since what its parent
// could learn of that includes the parent's own.
#include <fstream>
#include <iostream>

#include "side.hpp"

int main() {
  [[maybe_unused]] const side::Session session;
  const side::Tensor sum = side::add(side::ones({4}), side::ones({4}));
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  status >> word;
  std::cout << word << '\n';
  return sum.numel() == 4 ? 0 : 1;
}
