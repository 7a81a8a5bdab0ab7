#include "nodeagent/verbs.hpp"

#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <map>
#include <memory>

#include "base/error.hpp"

namespace berth {
namespace {

// libibverbs is loaded only on a node with an adapter, because linking it would slow every start of berth.
void* verbs_symbol(const char* name) {
  static void* const library = ::dlopen("libibverbs.so.1", RTLD_LAZY);
  void* const symbol = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (symbol == nullptr)
    throw Error(std::string("cannot load ") + name + " from libibverbs.so.1.", "Install libibverbs.");
  return symbol;
}

#define BERTH_VERBS(function) reinterpret_cast<decltype(&(function))>(verbs_symbol(#function))

// The codes are those of the InfiniBand specification's PortInfo.
double gigabits_per_second(const ibv_port_attr& port) {
  static const std::map<int, double> lane_rates{{1, 2.5}, {2, 5},   {4, 10},  {8, 10},
                                                {16, 14}, {32, 25}, {64, 50}, {128, 100}};
  static const std::map<int, double> lanes{{1, 1}, {2, 4}, {4, 8}, {8, 12}, {16, 2}};
  return lane_rates.contains(port.active_speed) && lanes.contains(port.active_width)
             ? lane_rates.at(port.active_speed) * lanes.at(port.active_width)
             : 0;
}

const char* name_of(ibv_port_state state) {
  switch (state) {
    case IBV_PORT_INIT: return "initializing";
    case IBV_PORT_ARMED: return "armed";
    case IBV_PORT_ACTIVE: return "active";
    default: return "down";
  }
}

void add_ports(ibv_device* device, std::vector<VerbsPort>& ports) {
  const std::unique_ptr<ibv_context, int (*)(ibv_context*)> context(BERTH_VERBS(ibv_open_device)(device),
                                                                    BERTH_VERBS(ibv_close_device));
  ibv_device_attr attributes{};
  if (!context || BERTH_VERBS(ibv_query_device)(context.get(), &attributes) != 0) return;
  for (int number = 1; number <= attributes.phys_port_cnt; ++number) {
    // The exported ibv_query_port takes an older struct, which is the first part of this one.
    ibv_port_attr port{};
    if (BERTH_VERBS(ibv_query_port)(context.get(), static_cast<std::uint8_t>(number),
                                    reinterpret_cast<_compat_ibv_port_attr*>(&port)) != 0)
      continue;
    ports.push_back({BERTH_VERBS(ibv_get_device_name)(device), number, name_of(port.state),
                     port.link_layer == IBV_LINK_LAYER_ETHERNET, gigabits_per_second(port)});
  }
}

}  // namespace

std::vector<VerbsPort> verbs_ports() {
  int count = 0;
  const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> devices(BERTH_VERBS(ibv_get_device_list)(&count),
                                                                     BERTH_VERBS(ibv_free_device_list));
  std::vector<VerbsPort> ports;
  for (int index = 0; devices && index < count; ++index) add_ports(devices.get()[index], ports);
  return ports;
}

}  // namespace berth
