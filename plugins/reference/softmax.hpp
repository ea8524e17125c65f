#pragma once

#include <cmath>
#include <span>

namespace opdock::reference {

/// Replaces a line by its softmax. NaN, +inf or nothing but -inf makes the total NaN, and with it
/// every element.
inline void softmax_in_place(std::span<double> line) {
  double greatest = -HUGE_VAL;
  for (const double x : line) greatest = std::fmax(greatest, x);
  double total = 0;
  for (double& x : line) {
    x = std::exp(x - greatest);
    total += x;
  }
  for (double& x : line) x /= total;
}

}  // namespace opdock::reference
