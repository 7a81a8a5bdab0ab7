#include "runtime/transport/ofi/ofi_driver.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/support/secret.hpp"
#include "runtime/transport/peer_table.hpp"

namespace berth::runtime::ofi {
namespace {

struct Close {
  template <class Object>
  void operator()(Object* object) const {
    fi_close(&object->fid);
  }
};
template <class Object>
using Owned = std::unique_ptr<Object, Close>;

class OfiDriver final : public Driver {
 public:
  OfiDriver(std::shared_ptr<const Fabric> loaded, Offer offer, int processes)
      : loaded_(std::move(loaded)), offer_(std::move(offer)), addresses_(processes) {
    fi_info* const chosen = offer_.info;
    // Before libfabric 1.21, opx refuses a table whose type is left open.
    const fi_av_type type = chosen->domain_attr->av_type;
    fi_av_attr table{.type = type != FI_AV_UNSPEC ? type : FI_AV_MAP,
                     .count = std::min(static_cast<std::size_t>(processes), most_addresses_at_first)};
    fi_cq_attr queue{.format = FI_CQ_FORMAT_MSG};
    open(fabric_, [&](auto made) {
      return BERTH_FIND(loaded_->library(), fi_fabric)(chosen->fabric_attr, made, nullptr);
    });
    open(domain_, [&](auto made) { return fi_domain(fabric_.get(), chosen, made, nullptr); });
    open(table_, [&](auto made) { return fi_av_open(domain_.get(), &table, made, nullptr); });
    open(queue_, [&](auto made) { return fi_cq_open(domain_.get(), &queue, made, nullptr); });
    open(endpoint_, [&](auto made) { return fi_endpoint(domain_.get(), chosen, made, nullptr); });
    check(fi_ep_bind(endpoint_.get(), &table_->fid, 0));
    check(fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV));
    check(fi_enable(endpoint_.get()));
  }

  NetworkDevice device() const override { return {offer_.provider, offer_.device}; }

  DriverLimits limits() const override {
    constexpr DriverLimits most;
    return {std::min(most.tag_bits, tag_bits_of(*offer_.info)),
            std::min(most.message_size, offer_.info->ep_attr->max_msg_size)};
  }

  bool can_gather() const override { return offer_.info->tx_attr->iov_limit >= 2; }

  std::string address() const override {
    std::string name(longest_address, '\0');
    std::size_t length = name.size();
    check(fi_getname(&endpoint_->fid, name.data(), &length));
    return name.substr(0, length);
  }

  void connect(AddressOf address_of) override { address_of_ = std::move(address_of); }

  void add_peer(ProcessId peer, const std::string& address) override {
    if (addresses_[peer]) return;
    fi_addr_t inserted = FI_ADDR_NOTAVAIL;
    if (fi_av_insert(table_.get(), address.data(), 1, &inserted, 0, nullptr) != 1)
      throw NetworkFailure(peer, "libfabric cannot use its address");
    addresses_[peer] = inserted;
  }

  bool send(TaggedOperation& operation) override {
    const auto [bytes, more] = std::pair(operation.bytes, operation.more_bytes);
    const std::array parts{iovec{bytes.data(), bytes.size()},
                           iovec{const_cast<std::byte*>(more.data()), more.size()}};
    std::array<void*, 2> no_registrations{};
    return taken(fi_tsendv(endpoint_.get(), parts.data(), no_registrations.data(), more.empty() ? 1 : 2,
                           address_for(operation.peer), operation.tag, &operation),
                 operation);
  }

  bool receive(TaggedOperation& operation) override {
    return taken(fi_trecv(endpoint_.get(), operation.bytes.data(), operation.bytes.size(), nullptr,
                          FI_ADDR_UNSPEC, operation.tag, 0, &operation),
                 operation);
  }

  // Each read of the queue may cost a system call, so one read fetches many completions.
  TaggedOperation* poll() override {
    if (unread_.empty()) {
      const ssize_t count = fi_cq_read(queue_.get(), entries_.data(), entries_.size());
      if (count == -FI_EAGAIN) return nullptr;
      if (count == -FI_EAVAIL) return take_failed_operation();
      check(count);
      unread_ = std::span(entries_).first(static_cast<std::size_t>(count));
    }
    const fi_cq_msg_entry& entry = unread_.front();
    unread_ = unread_.subspan(1);
    auto* const operation = static_cast<TaggedOperation*>(entry.op_context);
    if ((entry.flags & FI_RECV) != 0) operation->bytes = operation->bytes.first(entry.len);
    return operation;
  }

  std::optional<RdmaKey> register_memory(std::span<std::byte> memory, KeyKind kind) override {
    const fi_domain_attr& domain = *offer_.info->domain_attr;
    const auto has_mode = [&](int mode) { return (domain.mr_mode & mode) != 0; };
    const std::size_t key_size = domain.mr_key_size;
    if (key_size == 0 || key_size > sizeof(std::uint64_t)) return std::nullopt;
    if (kind == KeyKind::random && (has_mode(FI_MR_PROV_KEY) || key_size < sizeof(std::uint64_t)))
      return std::nullopt;
    const std::uint64_t wanted_key = random_value<std::uint64_t>() >> (64 - 8 * key_size);
    fid_mr* made = nullptr;
    // This fails if the memory is beyond the limit on locked pages, or is read-only.
    if (fi_mr_reg(domain_.get(), memory.data(), memory.size(), FI_REMOTE_READ | FI_REMOTE_WRITE, 0,
                  wanted_key, 0, &made, nullptr) != 0)
      return std::nullopt;
    Owned<fid_mr> registration(made);
    if (has_mode(FI_MR_ENDPOINT) && (fi_mr_bind(made, &endpoint_->fid, 0) != 0 || fi_mr_enable(made) != 0))
      return std::nullopt;
    const RdmaKey key{fi_mr_key(made),
                      has_mode(FI_MR_VIRT_ADDR) ? reinterpret_cast<std::uintptr_t>(memory.data()) : 0};
    registrations_.emplace(key.key, std::move(registration));
    return key;
  }

  void deregister_memory(const RdmaKey& key) override { registrations_.erase(registrations_.find(key.key)); }

  bool write(TaggedOperation& operation) override {
    return start_rdma(fi_writemsg, operation, FI_COMPLETION | FI_DELIVERY_COMPLETE);
  }
  bool read(TaggedOperation& operation) override { return start_rdma(fi_readmsg, operation, FI_COMPLETION); }

 private:
  static constexpr std::size_t longest_address = 256;
  // A provider takes memory for this many addresses at once, and for more when they are inserted.
  static constexpr std::size_t most_addresses_at_first = 1024;

  bool start_rdma(decltype(&fi_writemsg) start, TaggedOperation& operation, std::uint64_t flags) {
    const iovec local{operation.bytes.data(), operation.bytes.size()};
    const fi_rma_iov remote{operation.place.address, operation.bytes.size(), operation.place.key};
    void* no_registration = nullptr;
    const fi_msg_rma message{&local, &no_registration, 1, address_for(operation.peer), &remote,
                             1,      &operation,       0};
    return taken(start(endpoint_.get(), &message, flags), operation);
  }

  template <class Object, class Opener>
  void open(Owned<Object>& owner, Opener opener) {
    Object* made = nullptr;
    check(opener(&made));
    owner.reset(made);
  }

  NetworkFailure failure(int error, ProcessId peer) const {
    return {peer, "libfabric's " + offer_.provider +
                      " provider says: " + BERTH_FIND(loaded_->library(), fi_strerror)(error)};
  }

  void check(ssize_t result, ProcessId peer = -1) const {
    if (result < 0) throw failure(static_cast<int>(-result), peer);
  }

  bool taken(ssize_t result, const TaggedOperation& operation) const {
    if (result != -FI_EAGAIN) check(result, operation.peer);
    return result == 0;
  }

  // Throws, unless the fault is only that someone sent more than a receive from anyone has room for.
  TaggedOperation* take_failed_operation() const {
    fi_cq_err_entry fault{};
    check(fi_cq_readerr(queue_.get(), &fault, 0));
    auto* const operation = static_cast<TaggedOperation*>(fault.op_context);
    const ProcessId peer = operation != nullptr ? operation->peer : -1;
    if (fault.err != FI_ETRUNC || operation == nullptr || peer >= 0) throw failure(fault.err, peer);
    operation->bytes = {};
    return operation;
  }

  fi_addr_t address_for(ProcessId peer) {
    if (!addresses_[peer]) add_peer(peer, address_of_(peer));
    return addresses_[peer].value_or(FI_ADDR_NOTAVAIL);
  }

  std::shared_ptr<const Fabric> loaded_;
  Offer offer_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_av> table_;
  Owned<fid_cq> queue_;
  Owned<fid_ep> endpoint_;
  // A provider that caches registrations gives the same key for the same memory.
  std::multimap<std::uint64_t, Owned<fid_mr>> registrations_;
  PeerTable<std::optional<fi_addr_t>> addresses_;
  AddressOf address_of_;
  std::array<fi_cq_msg_entry, 16> entries_{};
  std::span<const fi_cq_msg_entry> unread_;
};

}  // namespace

std::unique_ptr<Driver> open_driver(std::shared_ptr<const Fabric> fabric, const Offer& offer, int processes) {
  return std::make_unique<OfiDriver>(std::move(fabric), offer, processes);
}

}  // namespace berth::runtime::ofi
