#include "nodeagent/verbs.hpp"

#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <memory>
#include <optional>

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

std::optional<bool> any_port_is_active(ibv_device* device) {
  const std::unique_ptr<ibv_context, int (*)(ibv_context*)> context(BERTH_VERBS(ibv_open_device)(device),
                                                                    BERTH_VERBS(ibv_close_device));
  ibv_device_attr attributes{};
  if (!context || BERTH_VERBS(ibv_query_device)(context.get(), &attributes) != 0) return std::nullopt;
  for (int number = 1; number <= attributes.phys_port_cnt; ++number) {
    // The exported ibv_query_port takes an older struct, which is the first part of this one.
    ibv_port_attr port{};
    if (BERTH_VERBS(ibv_query_port)(context.get(), static_cast<std::uint8_t>(number),
                                    reinterpret_cast<_compat_ibv_port_attr*>(&port)) != 0)
      return std::nullopt;
    if (port.state == IBV_PORT_ACTIVE) return true;
  }
  return false;
}

}  // namespace

std::map<std::string, bool> active_by_verbs() {
  int count = 0;
  const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> devices(BERTH_VERBS(ibv_get_device_list)(&count),
                                                                     BERTH_VERBS(ibv_free_device_list));
  std::map<std::string, bool> states;
  for (int index = 0; devices && index < count; ++index) {
    ibv_device* const device = devices.get()[index];
    if (const auto active = any_port_is_active(device))
      states[BERTH_VERBS(ibv_get_device_name)(device)] = *active;
  }
  return states;
}

}  // namespace berth
