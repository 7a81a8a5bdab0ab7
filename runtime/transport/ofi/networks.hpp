#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/transport/ofi/offer.hpp"

// A network is a set of offers, on different machines, that should be able to reach each other. They have the
// same provider and type of link, and either are in one subnet, or each have the address of their node's
// name. As a last resort, all the offers of one TCP provider count as a network, since they may be routed.
namespace berth::runtime::ofi {

// A hash of what the offers have in common. It is short, because machines exchange it through PMI.
using NetworkId = std::uint32_t;

// What a machine tells the others about one network that it is on.
struct Membership {
  NetworkId network;
  std::uint32_t ipv4_address;
  Medium medium;
};

// Returns the networks of a machine with these offers, the best first.
std::vector<Membership> memberships_of(std::span<const Offer> offers);

// Returns the networks that all the machines are on, in the order in which to try them.
std::vector<NetworkId> common_networks(std::span<const std::vector<Membership>> machines);

// Returns the offers that are on the network, in the order in which a process should try them.
std::vector<Offer> offers_on(NetworkId network, std::span<const Offer> offers);

}  // namespace berth::runtime::ofi
