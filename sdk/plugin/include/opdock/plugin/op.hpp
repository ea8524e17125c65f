#pragma once

#include <opdock/plugin/tensor.hpp>

namespace opdock::plugin {

/// An operator that a plugin can implement, with a kernel of type `void(Call&, Args...)`. The
/// generator writes one for each into <opdock/plugin/operators.hpp>.
template <class... Args>
struct Op {
  OpdockSignature signature;
  DTypes dtypes;  ///< every dtype that the operator is defined for
};

/// One that a selective build of Opdock leaves out.
template <class... Args>
struct LeftOut : Op<Args...> {};

}  // namespace opdock::plugin
