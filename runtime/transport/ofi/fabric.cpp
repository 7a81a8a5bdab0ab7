#include "runtime/transport/ofi/fabric.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string_view>

#include "runtime/transport/network/driver.hpp"

namespace berth::runtime::ofi {
namespace {
namespace fs = std::filesystem;

constexpr const char* rdma_devices = "/sys/class/infiniband";

template <class Number>
std::optional<Number> first_number_in(const fs::path& file) {
  Number number{};
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), fs::directory_iterator()};
}

std::vector<fs::path> active_ports_of(const fs::path& device) {
  // The file reads "4: ACTIVE".
  static constexpr int active = 4;
  std::vector<fs::path> ports = entries_of(device / "ports");
  std::erase_if(ports, [](const fs::path& port) { return first_number_in<int>(port / "state") != active; });
  return ports;
}

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

// Returns nothing for a provider that does not leave the machine, or that only combines others.
std::optional<Medium> medium_of(const fi_info& info) {
  const std::string_view provider = info.fabric_attr->prov_name;
  const std::string_view core = provider.substr(0, provider.find(';'));
  if (core == "shm" || core == "sm2" || provider.find("lnx") != std::string_view::npos) return std::nullopt;
  if (core == "sockets" || provider.ends_with(";ofi_rxd")) return Medium::last_resort;
  if (core == "net" || core == "tcp") return core == provider ? Medium::tcp : Medium::layered_tcp;
  if (core != "psm3") return core == "verbs" ? Medium::verbs : Medium::own_provider;
  // psm3 also runs over plain sockets.
  const std::string fabric = text_or_empty(info.fabric_attr->name);
  return fabric.starts_with("TCP") || fabric.starts_with("UDP") ? Medium::last_resort : Medium::psm3;
}

// The result is in the host's byte order, and zero if the address is not of IPv4.
std::uint32_t ipv4_in(const void* address) {
  return address != nullptr && static_cast<const sockaddr*>(address)->sa_family == AF_INET
             ? ntohl(static_cast<const sockaddr_in*>(address)->sin_addr.s_addr)
             : 0;
}

std::uint32_t resolve(const std::string& node) {
  const addrinfo hints{.ai_family = AF_INET};
  addrinfo* found = nullptr;
  if (::getaddrinfo(node.c_str(), nullptr, &hints, &found) != 0) return 0;
  const std::uint32_t address = ipv4_in(found->ai_addr);
  ::freeaddrinfo(found);
  return address;
}

std::string subnet_of(std::uint32_t address) {
  ifaddrs* interfaces = nullptr;
  std::uint32_t mask = ~std::uint32_t{0};
  if (::getifaddrs(&interfaces) == 0) {
    for (const ifaddrs* each = interfaces; each != nullptr; each = each->ifa_next) {
      if (ipv4_in(each->ifa_addr) == address) mask = ipv4_in(each->ifa_netmask);
    }
    ::freeifaddrs(interfaces);
  }
  return std::to_string(address & mask) + "/" + std::to_string(std::popcount(mask));
}

void add_address(Offer& offer, const fi_info& info, std::uint32_t named) {
  offer.subnet = text_or_empty(info.fabric_attr->name);
  const bool is_ip = info.addr_format == FI_SOCKADDR_IN || info.addr_format == FI_SOCKADDR_IN6;
  const std::uint32_t address = is_ip ? ipv4_in(info.src_addr) : 0;
  if (!is_ip) {
    offer.address_kind = info.addr_format == FI_SOCKADDR_IB ? AddressKind::gid : AddressKind::native;
  } else if (offer.device == "lo" || address >> 24 == IN_LOOPBACKNET) {
    offer.address_kind = AddressKind::loopback;
  } else if (address == 0) {
    offer.address_kind = AddressKind::ipv6;
  } else {
    offer.address_kind = AddressKind::ipv4;
    offer.subnet = subnet_of(address);
    offer.ipv4_address = address;
    offer.is_named = address == named;
  }
}

fs::path sysfs_device_of(const Offer& offer, const fid_nic* nic) {
  if (nic == nullptr || nic->bus_attr == nullptr || nic->bus_attr->bus_type != FI_BUS_PCI)
    return fs::path(rdma_devices) / offer.device / "device";
  const fi_pci_attr& pci = nic->bus_attr->attr.pci;
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/sys/bus/pci/devices/%04x:%02x:%02x.%x", pci.domain_id, pci.bus_id,
                pci.device_id, pci.function_id);
  return path.data();
}

void add_hardware(Offer& offer, const fid_nic* nic) {
  if (nic != nullptr && nic->link_attr != nullptr) {
    offer.link_type = text_or_empty(nic->link_attr->network_type);
    offer.bits_per_second = nic->link_attr->speed;
  }
  // A libfabric that is older than the adapter gives its rate as zero. The file reads "200 Gb/sec (4X HDR)".
  for (const fs::path& port : active_ports_of(fs::path(rdma_devices) / offer.device)) {
    const double gigabits = first_number_in<double>(port / "rate").value_or(0);
    offer.bits_per_second = std::max(offer.bits_per_second, static_cast<std::uint64_t>(gigabits * 1e9));
  }
  unsigned own_node = 0;
  offer.is_near = ::syscall(SYS_getcpu, nullptr, &own_node, nullptr) == 0 &&
                  first_number_in<long>(sysfs_device_of(offer, nic) / "numa_node") == long{own_node};
}

bool is_usable(const fi_info& info) {
  const bool is_down =
      info.nic != nullptr && info.nic->link_attr != nullptr && info.nic->link_attr->state == FI_LINK_DOWN;
  return !is_down && tag_bits_of(info) >= DriverLimits::least_tag_bits &&
         info.ep_attr->max_msg_size >= DriverLimits::least_message_size;
}

constexpr std::uint32_t api_version = FI_VERSION(1, 9);

DynamicLibrary load_libfabric() {
  return DynamicLibrary::system_or_bundled(
      "libfabric.so.1", "a job across nodes",
      [](const DynamicLibrary& library) { return BERTH_FIND(library, fi_version)() >= api_version; });
}

// The hints name every mode that berth can work in, and libfabric leaves out providers that need another.
// berth registers no buffers for messages, so FI_MR_LOCAL is not among them.
fi_info* query(const DynamicLibrary& library) {
  const std::unique_ptr<fi_info, decltype(&fi_freeinfo)> hints(BERTH_FIND(library, fi_dupinfo)(nullptr),
                                                               BERTH_FIND(library, fi_freeinfo));
  hints->caps = FI_TAGGED | FI_RMA;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode = FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR | FI_MR_ENDPOINT;
  fi_info* infos = nullptr;
  const int result = BERTH_FIND(library, fi_getinfo)(api_version, nullptr, nullptr, 0, hints.get(), &infos);
  if (result != 0 && result != -FI_ENODATA)
    throw NetworkFailure(-1, std::string("libfabric says: ") + BERTH_FIND(library, fi_strerror)(-result));
  return infos;
}

}  // namespace

Fabric::Fabric(const std::string& node)
    : library_(load_libfabric()), infos_(query(library_), BERTH_FIND(library_, fi_freeinfo)) {
  const std::uint32_t named = resolve(node);
  for (fi_info* info = infos_.get(); info != nullptr; info = info->next) {
    const std::optional<Medium> medium = medium_of(*info);
    if (!medium || !is_usable(*info)) continue;
    Offer offer{.provider = info->fabric_attr->prov_name,
                .device = text_or_empty(info->domain_attr->name),
                .medium = *medium,
                .info = info};
    add_address(offer, *info, named);
    if (is_adapter(*medium)) add_hardware(offer, info->nic);
    offers_.push_back(std::move(offer));
  }
}

// The format's leading zeros are bits that the provider keeps for itself. A format of zero says nothing.
int tag_bits_of(const fi_info& info) {
  const std::uint64_t format = info.ep_attr->mem_tag_format;
  return format == 0 ? 64 : static_cast<int>(std::bit_width(format));
}

std::string active_adapter() {
  for (const fs::path& device : entries_of(rdma_devices)) {
    if (!active_ports_of(device).empty()) return device.filename();
  }
  const std::vector<fs::path> slingshot = entries_of("/sys/class/cxi");
  return slingshot.empty() ? "" : slingshot.front().filename().native();
}

}  // namespace berth::runtime::ofi
