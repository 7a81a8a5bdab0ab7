#pragma once

#include <cstdint>
#include <string>

struct fi_info;

// ofi/ is the network driver for libfabric. A job across machines starts like this:
//  1. Each process asks libfabric what it offers on this machine (fabric.hpp).
//  2. The machines compare their offers, and list the networks that they are all on (networks.hpp).
//  3. Each process opens its best device on the first of those (ofi_driver.hpp). If that fails anywhere, they
//     all try the next network (bootstrap/choose_driver.cpp).
namespace berth::runtime::ofi {

// What a provider sends through, in order of preference. An adapter's own provider, such as psm2 or cxi, is
// better than verbs on the same adapter.
enum class Medium : std::uint8_t { own_provider, verbs, psm3, tcp, layered_tcp, last_resort };

inline bool is_adapter(Medium medium) { return medium < Medium::tcp; }

// How an endpoint is addressed, in order of preference. `native` is the adapter's own way. verbs also offers
// each device under its GIDs, which not every device can connect by.
enum class AddressKind : std::uint8_t { native, ipv4, ipv6, gid, loopback };

// One way in which this process could join a network: a provider, a device and an address.
struct Offer {
  std::string provider;
  std::string device;
  Medium medium = Medium::tcp;
  // Such as "InfiniBand" or "Ethernet". It is empty, and the rate zero, if the provider does not say.
  std::string link_type;
  std::uint64_t bits_per_second = 0;
  // Whether the device is attached to the NUMA node that this process runs in.
  bool is_near = false;

  AddressKind address_kind = AddressKind::native;
  // For an IPv4 address, this is its subnet. Otherwise it is the name that the provider gives to the fabric.
  std::string subnet;
  // It is zero unless the address is of IPv4.
  std::uint32_t ipv4_address = 0;
  // Whether the node's name resolves to this address, so that other nodes can surely reach it.
  bool is_named = false;

  fi_info* info = nullptr;
};

}  // namespace berth::runtime::ofi
