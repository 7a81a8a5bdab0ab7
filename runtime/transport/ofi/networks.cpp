#include "runtime/transport/ofi/networks.hpp"

#include <algorithm>
#include <boost/crc.hpp>
#include <set>
#include <tuple>
#include <utility>

namespace berth::runtime::ofi {
namespace {

// What the offers of a network have in common, besides the provider and the type of link.
enum class Scope : std::uint8_t { named, subnet, any };

std::vector<Scope> scopes_of(const Offer& offer) {
  // For an adapter the subnet comes first, since it lets each rank take its nearest device. For TCP the
  // address of the node's name comes first, since that is the one that the site means nodes to use.
  std::vector<Scope> scopes;
  if (offer.address_kind == AddressKind::ipv4 ||
      (is_adapter(offer.medium) && offer.address_kind != AddressKind::loopback))
    scopes.push_back(Scope::subnet);
  if (offer.is_named) scopes.insert(is_adapter(offer.medium) ? scopes.end() : scopes.begin(), Scope::named);
  if (!is_adapter(offer.medium)) scopes.push_back(Scope::any);
  return scopes;
}

NetworkId network_of(const Offer& offer, Scope scope) {
  const std::string reach = scope == Scope::subnet
                                ? std::to_string(static_cast<int>(offer.address_kind)) + " " + offer.subnet
                                : std::string(scope == Scope::named ? "named" : "any");
  const std::string text = offer.provider + " " + offer.link_type + " " + reach;
  boost::crc_32_type checksum;
  checksum.process_bytes(text.data(), text.size());
  return checksum.checksum();
}

// A lower value is better.
auto demerit_of(const Offer& offer) {
  const std::uint64_t rate = is_adapter(offer.medium) ? offer.bits_per_second : 0;
  return std::tuple(offer.medium, offer.address_kind, ~rate, offer.link_type != "InfiniBand");
}

}  // namespace

std::vector<Membership> memberships_of(std::span<const Offer> offers) {
  std::vector<std::pair<const Offer*, Scope>> entries;
  for (const Offer& offer : offers) {
    for (const Scope scope : scopes_of(offer)) entries.emplace_back(&offer, scope);
  }
  std::ranges::stable_sort(entries, {}, [](const auto& entry) {
    return std::tuple(demerit_of(*entry.first), entry.second == Scope::any, !entry.first->is_named);
  });
  std::vector<Membership> memberships;
  std::set<NetworkId> seen;
  for (const auto& [offer, scope] : entries) {
    const NetworkId network = network_of(*offer, scope);
    if (seen.insert(network).second) memberships.push_back({network, offer->ipv4_address, offer->medium});
  }
  return memberships;
}

std::vector<NetworkId> common_networks(std::span<const std::vector<Membership>> machines) {
  struct Candidate {
    Membership first;
    bool has_repeated_address = false;
  };
  std::vector<Candidate> candidates;
  for (const Membership& first : machines.front()) {
    std::multiset<std::uint32_t> addresses;
    for (const std::vector<Membership>& machine : machines) {
      const auto found = std::ranges::find(machine, first.network, &Membership::network);
      if (found != machine.end()) addresses.insert(found->ipv4_address);
    }
    if (addresses.size() == machines.size())
      candidates.push_back({first, first.ipv4_address != 0 && addresses.count(first.ipv4_address) > 1});
  }
  // A bridge for containers has the same address on every node, and reaches no other node. So a network with
  // a repeated address is tried later. It is not dropped, because virtual nodes on one machine share all
  // addresses.
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) {
    return std::pair(candidate.first.medium, candidate.has_repeated_address);
  });
  std::vector<NetworkId> networks;
  networks.reserve(candidates.size());
  for (const Candidate& candidate : candidates) networks.push_back(candidate.first.network);
  return networks;
}

std::vector<Offer> offers_on(NetworkId network, std::span<const Offer> offers) {
  std::vector<Offer> found;
  for (const Offer& offer : offers) {
    if (std::ranges::any_of(scopes_of(offer),
                            [&](Scope scope) { return network_of(offer, scope) == network; }))
      found.push_back(offer);
  }
  std::ranges::stable_sort(found, {}, [](const Offer& offer) {
    return std::tuple(demerit_of(offer), is_adapter(offer.medium) && !offer.is_near, !offer.is_named);
  });
  return found;
}

}  // namespace berth::runtime::ofi
