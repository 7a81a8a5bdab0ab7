#include <cstdlib>
#include <string>
#include <vector>

#include "runtime/transport/ofi/networks.hpp"
#include "runtime/transport/ofi/provider_settings.hpp"
#include "tests/support/checks.hpp"

// The offers here are made up, in the form in which libfabric's providers give them.
namespace berth::runtime::ofi {
namespace {

using Offers = std::vector<Offer>;
using Names = std::vector<std::string>;

// The address is the host's number in the subnet of that number.
Offer tcp(const std::string& device, std::uint32_t subnet, std::uint32_t host) {
  return {.provider = "tcp",
          .device = device,
          .address_kind = AddressKind::ipv4,
          .subnet = std::to_string(subnet),
          .ipv4_address = subnet << 8 | host};
}

Offer verbs(const std::string& device, const std::string& link, std::uint64_t gigabits, std::uint32_t subnet,
            std::uint32_t host) {
  Offer offer = tcp(device, subnet, host);
  offer.provider = "verbs;ofi_rxm";
  offer.medium = Medium::verbs;
  offer.link_type = link;
  offer.bits_per_second = gigabits * 1'000'000'000;
  return offer;
}

Offer named(Offer offer) { return offer.is_named = true, offer; }
Offer near(Offer offer) { return offer.is_near = true, offer; }
Offer by_gid(Offer offer) {
  offer.device += "-gid";
  offer.address_kind = AddressKind::gid;
  offer.subnet = "IB-0xfe80";
  offer.ipv4_address = 0;
  return offer;
}

// Returns the device that the last machine would open first on each network, in the order of trying.
Names attempts(const std::vector<Offers>& machines) {
  std::vector<std::vector<Membership>> memberships;
  memberships.reserve(machines.size());
  for (const Offers& offers : machines) memberships.push_back(memberships_of(offers));
  Names devices;
  for (const NetworkId network : common_networks(memberships)) {
    const std::string device = offers_on(network, machines.back()).at(0).device;
    if (devices.empty() || devices.back() != device) devices.push_back(device);
  }
  return devices;
}

template <class OffersOfHost>
Names attempts_of_two(OffersOfHost offers_of) {
  return attempts({offers_of(1U), offers_of(2U)});
}

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "unset";
}

}  // namespace

TEST_CASE("the fastest adapter comes first, whichever is listed first or has the node's name") {
  CHECK(attempts_of_two([](std::uint32_t host) {
          const Offer management = named(verbs("roce", "Ethernet", 25, 1, host));
          const Offer fast = verbs("ib", "InfiniBand", 200, 2, host);
          return Offers{by_gid(management), management, by_gid(fast), fast, named(tcp("eth0", 1, host))};
        }) == Names{"ib", "roce", "ib-gid", "roce-gid", "eth0"});
}

TEST_CASE("an adapter's own provider comes before verbs on it") {
  CHECK(attempts_of_two([](std::uint32_t host) {
          return Offers{
              verbs("hfi1_0", "InfiniBand", 100, 2, host),
              {.provider = "psm2", .device = "psm2", .medium = Medium::own_provider, .subnet = "psm2"}};
        }) == Names{"psm2", "hfi1_0"});
}

TEST_CASE("a rank takes the nearer of two adapters, but only if both are in one subnet") {
  const auto two_rails = [](std::uint32_t second_subnet) {
    const Offer first = verbs("ib0", "InfiniBand", 100, 2, 1);
    const Offer second = verbs("ib1", "InfiniBand", 100, second_subnet, 11);
    return attempts(
        {{near(first), second},
         {verbs("ib0", "InfiniBand", 100, 2, 2), near(verbs("ib1", "InfiniBand", 100, second_subnet, 12))}});
  };
  CHECK(two_rails(2) == Names{"ib1"});
  CHECK(two_rails(3) == Names{"ib0", "ib1"});
}

TEST_CASE("an adapter is passed over if some node lacks it, or has it in another subnet") {
  const Offers first{verbs("ib", "InfiniBand", 100, 2, 1), named(tcp("eth0", 1, 1))};
  CHECK(attempts({first, {named(tcp("eth0", 1, 2))}}) == Names{"eth0"});
  CHECK(attempts({first, {verbs("ib", "InfiniBand", 100, 3, 2), named(tcp("eth0", 1, 2))}}) == Names{"eth0"});
  CHECK(attempts({first, {verbs("roce", "Ethernet", 100, 2, 2), named(tcp("eth0", 1, 2))}}) == Names{"eth0"});
}

TEST_CASE("adapters that have their nodes' names may be in different subnets") {
  CHECK(attempts_of_two([](std::uint32_t host) {
          return Offers{named(verbs("roce", "Ethernet", 100, host, 1))};
        }) == Names{"roce"});
}

TEST_CASE(
    "over TCP the name's address comes first, and a bridge that every node has comes after the others") {
  const Offer bridge = tcp("docker0", 9, 1);
  CHECK(attempts_of_two([&](std::uint32_t host) {
          return Offers{bridge, tcp("eth1", 5, host), named(tcp("eth0", host, 1))};
        }).front() == "eth0");
  CHECK(attempts_of_two([&](std::uint32_t host) {
          return Offers{bridge, tcp("eth1", 5, host)};
        }).front() == "eth1");
}

TEST_CASE("nodes with different providers find one that both have") {
  Offer only_old = named(tcp("net", 1, 1));
  only_old.provider = "net";
  const auto layered = [](std::uint32_t host) {
    Offer offer = named(tcp("rxm", 1, host));
    offer.provider = "tcp;ofi_rxm";
    offer.medium = Medium::layered_tcp;
    return offer;
  };
  CHECK(attempts({{only_old, layered(1)}, {named(tcp("tcp", 1, 2)), layered(2)}}) == Names{"rxm"});
  CHECK(attempts({{only_old}, {layered(2)}}).empty());
}

TEST_CASE("psm2, psm3 and opx get the job's key, and opx its grant") {
  ::setenv("HFI_UNIT", "1", 1);
  ::setenv("PSM2_MAX_CONTEXTS_PER_JOB", "4", 1);
  ::setenv("FI_PSM3_UUID", "the user's", 1);
  {
    const ProviderVariables variables({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255}, 20, 9);
    CHECK(setting("FI_PSM2_UUID") == "00010203-0405-0607-0809-0a0b0c0d0eff");
    CHECK(setting("FI_PSM3_UUID") == "the user's");
    CHECK(setting("FI_OPX_UUID") == "000102030405060708090a0b0c0d0eff");
    CHECK(Names{setting("FI_OPX_HFI_SELECT"), setting("FI_OPX_CONTEXT_SHARING"),
                setting("FI_OPX_ENDPOINTS_PER_HFI_CONTEXT")} == Names{"1", "1", "3"});
  }
  CHECK(Names{setting("FI_PSM2_UUID"), setting("FI_PSM3_UUID")} == Names{"unset", "the user's"});
  const ProviderVariables with_enough_contexts({}, 20, 4);
  CHECK(setting("FI_OPX_CONTEXT_SHARING") == "unset");
}

}  // namespace berth::runtime::ofi
