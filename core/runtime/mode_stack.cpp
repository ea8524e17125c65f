#include <opdock/log.hpp>
#include <opdock/mode_stack.hpp>

#include <cstdlib>

namespace opdock {

void abort_out_of_order() noexcept {
  log_message(LogLevel::kWarning,
              "a mode was left before one that was entered after it; end such scopes in reverse "
              "order, and empty a container of them from its back");
  std::abort();
}

}  // namespace opdock
