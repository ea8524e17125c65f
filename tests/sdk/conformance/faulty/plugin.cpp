#include "faulty.hpp"

OPDOCK_PLUGIN(faulty, plugin) {
  const char* fault = plugin.option("fault");
  plugin.make_state<std::string>(fault != nullptr ? fault : "");
  faulty::add_loops(plugin);
  faulty::add_layers(plugin);
}
