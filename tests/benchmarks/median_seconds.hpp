#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

template <class Work>
double median_seconds(size_t runs, const Work& work) {
  std::vector<double> times(runs);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times.at(runs / 2);
}
