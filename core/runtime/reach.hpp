// What a backend can serve on one device, with its own kernels and through decompositions.
#pragma once

#include <set>

#include "lineup.hpp"

namespace opdock {

/// What the kernel computes in when it serves a call that was made on `device`.
DTypeSet dtypes_on(const Kernel& kernel, Device device);

/// Whether routing has a decomposition to fall to.
bool decomposes(const Operator& op);

/// It reads each Schema::uses, which does not say in what dtype a piece is called. So a piece must
/// be served in the call's dtype if it is defined for that, and otherwise in any.
class Reach {
 public:
  Reach(const Lineup& lineup, const Backend& backend, Device device);

  /// The dtypes for which the backend serves all that the decomposition expands to, or in host
  /// memory its costliest part.
  DTypeSet by_decomposition(const Operator& op);

  /// The operators with no decomposition that keep `op` from being served, sorted by name.
  std::vector<const Operator*> missing(const Operator& op, DType dtype);

 private:
  DTypeSet by_kernel(const Operator& op) const;
  DTypeSet as_piece(const Operator& op);
  bool costliest_suffices(const Operator& op) const;
  void find_missing(const Operator& op, DType dtype, std::set<const Operator*>& seen,
                    std::vector<const Operator*>& found);

  const Lineup& lineup_;
  const Backend& backend_;
  Device device_;
  DTypeSet halves_;  ///< those that some kernel takes, so that they can be widened
  std::map<const Operator*, DTypeSet> known_;
};

}  // namespace opdock
