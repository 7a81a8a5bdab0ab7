#include "runtime/transport/ofi/provider.hpp"

#include <netdb.h>
#include <netinet/in.h>

#include <optional>
#include <string_view>
#include <tuple>

namespace berth::runtime::ofi {
namespace {

// What a provider sends through. The values of this and of Reach are in order of preference.
enum class Medium { adapter, tcp, layered_tcp, last_resort, this_machine };

Medium medium_of(std::string_view provider) {
  if (provider == "shm" || provider == "sm2") return Medium::this_machine;
  if (provider == "net" || provider == "tcp") return Medium::tcp;
  if (provider.starts_with("net;") || provider.starts_with("tcp;")) return Medium::layered_tcp;
  return provider == "sockets" || provider.ends_with(";ofi_rxd") ? Medium::last_resort : Medium::adapter;
}

std::optional<in_addr_t> ipv4_in(const void* address) {
  return static_cast<const sockaddr*>(address)->sa_family == AF_INET
             ? std::optional(static_cast<const sockaddr_in*>(address)->sin_addr.s_addr)
             : std::nullopt;
}

std::optional<in_addr_t> resolve(const std::string& node) {
  const addrinfo hints{.ai_family = AF_INET};
  addrinfo* found = nullptr;
  if (::getaddrinfo(node.c_str(), nullptr, &hints, &found) != 0) return std::nullopt;
  const auto address = ipv4_in(found->ai_addr);
  ::freeaddrinfo(found);
  return address;
}

// The interface's address. `named` is the one that the node's name resolves to, which other nodes can reach.
enum class Reach { named, other, ipv6, loopback };

Reach reach_of(const fi_info& offer, std::optional<in_addr_t> named) {
  if (offer.addr_format != FI_SOCKADDR_IN && offer.addr_format != FI_SOCKADDR_IN6) return Reach::named;
  if (std::string_view(offer.domain_attr->name) == "lo") return Reach::loopback;
  const auto address = ipv4_in(offer.src_addr);
  return !address ? Reach::ipv6 : address == named ? Reach::named : Reach::other;
}

}  // namespace

fi_info* choose_provider(fi_info* offers, const std::string& node) {
  const auto named = resolve(node);
  const auto demerit = [&](const fi_info* offer) {
    return std::tuple(medium_of(offer->fabric_attr->prov_name), reach_of(*offer, named));
  };
  fi_info* best = offers;
  for (fi_info* offer = offers; offer != nullptr; offer = offer->next) {
    if (demerit(offer) < demerit(best)) best = offer;
  }
  return best == nullptr || std::get<Medium>(demerit(best)) == Medium::this_machine ? nullptr : best;
}

}  // namespace berth::runtime::ofi
