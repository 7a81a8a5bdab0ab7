#include "runtime/transport/ofi/ofi_driver.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <utility>
#include <vector>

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
      : loaded_(std::move(loaded)),
        offer_(std::move(offer)),
        addresses_(static_cast<std::size_t>(processes), FI_ADDR_NOTAVAIL) {
    fi_info* const chosen = offer_.info;
    // Before libfabric 1.21, opx refuses a table whose type is left open.
    const fi_av_type type = chosen->domain_attr->av_type;
    fi_av_attr table{.type = type != FI_AV_UNSPEC ? type : FI_AV_MAP, .count = addresses_.size()};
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

  std::string address() const override {
    std::string name(longest_address, '\0');
    std::size_t length = name.size();
    check(fi_getname(&endpoint_->fid, name.data(), &length));
    return name.substr(0, length);
  }

  void connect(std::span<const ProcessId> /*peers*/, AddressOf address_of) override {
    address_of_ = std::move(address_of);
  }

  bool send(TaggedOperation& operation) override {
    return taken(fi_tsend(endpoint_.get(), operation.bytes.data(), operation.bytes.size(), nullptr,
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

 private:
  static constexpr std::size_t longest_address = 256;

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
    fi_addr_t& address = addresses_[static_cast<std::size_t>(peer)];
    if (address != FI_ADDR_NOTAVAIL) return address;
    const std::string published = address_of_(peer);
    if (fi_av_insert(table_.get(), published.data(), 1, &address, 0, nullptr) != 1)
      throw NetworkFailure(peer, "libfabric cannot use its address");
    return address;
  }

  std::shared_ptr<const Fabric> loaded_;
  Offer offer_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_av> table_;
  Owned<fid_cq> queue_;
  Owned<fid_ep> endpoint_;
  std::vector<fi_addr_t> addresses_;
  AddressOf address_of_;
  std::array<fi_cq_msg_entry, 16> entries_{};
  std::span<const fi_cq_msg_entry> unread_;
};

}  // namespace

std::unique_ptr<Driver> open_driver(std::shared_ptr<const Fabric> fabric, const Offer& offer, int processes) {
  return std::make_unique<OfiDriver>(std::move(fabric), offer, processes);
}

}  // namespace berth::runtime::ofi
