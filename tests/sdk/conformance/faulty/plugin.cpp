#include <cstdlib>

#include "faulty.hpp"

OPDOCK_PLUGIN(faulty, plugin) {
  const char* fault = plugin.option("fault");
  if (fault != nullptr && std::string_view(fault) == "exit-in-open") std::exit(0);
  plugin.make_state<std::string>(fault != nullptr ? fault : "");
  faulty::add_loops(plugin);
  faulty::add_layers(plugin);
}
