#include "runtime/transport/psm/psm_driver.hpp"

#include <psm.h>
#include <psm_mq.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "runtime/transport/network/dynamic_library.hpp"
#include "runtime/transport/network/network.hpp"

namespace berth::runtime::psm {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;

// The allocator of aligned_allocator.c is installed beside this library, and must be loaded before PSM.
DynamicLibrary load_psm() {
  const DynamicLibrary allocator(beside_runtime(BERTH_PSM_ALLOCATOR), RTLD_GLOBAL);
  return DynamicLibrary("libpsm_infinipath.so.1");
}

class PsmDriver final : public Driver {
 public:
  PsmDriver(const PsmJobKey& key, int processes) : peers_(static_cast<std::size_t>(processes)) {
    int major = PSM_VERNO_MAJOR;
    int minor = PSM_VERNO_MINOR;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    BERTH_FIND(library_, psm_error_register_handler)(nullptr, PSM_ERRHANDLER_NO_HANDLER);
    check(BERTH_FIND(library_, psm_init)(&major, &minor));
    psm_ep_open_opts options{};
    check(BERTH_FIND(library_, psm_ep_open_opts_get_defaults)(&options));
    // The launcher has chosen the cores.
    options.affinity = PSM_EP_OPEN_AFFINITY_SKIP;
    check(BERTH_FIND(library_, psm_ep_open)(key.data(), &options, &endpoint_, &id_));
    check(BERTH_FIND(library_, psm_mq_init)(endpoint_, PSM_MQ_ORDERMASK_ALL, nullptr, 0, &queue_));
    // Beyond 64,000 bytes PSM would wait for the receiver, and so the longest packets would not be eager.
    const auto longest_eager = static_cast<std::uint32_t>(Network::largest_message);
    if (std::getenv("PSM_MQ_RNDV_IPATH_THRESH") == nullptr)
      check(BERTH_FIND(library_, psm_mq_setopt)(queue_, PSM_MQ_RNDV_IPATH_SZ, &longest_eager));
  }
  PsmDriver(const PsmDriver&) = delete;
  PsmDriver& operator=(const PsmDriver&) = delete;

  // psm_mq_finalize is never called. It frees the queue, in which psm_ep_close would then put any late
  // message, and after the close it would use the freed endpoint.
  ~PsmDriver() override {
    close_(endpoint_, PSM_EP_CLOSE_GRACEFUL, second_ns);
    finalize_();
  }

  NetworkDevice device() const override {
    const char* const unit = std::getenv("IPATH_UNIT");
    return {"PSM", std::string("/dev/ipath") + (unit != nullptr ? unit : "")};
  }
  std::string address() const override { return std::to_string(id_); }

  // This connects to all peers now. PSM blocks until a peer answers, and later one may compute for hours.
  void connect(AddressOf address_of) override {
    // PSM compares each address of a call with every other, so one call for all would take quadratic time.
    constexpr std::size_t most_in_one_call = 128;
    for (std::size_t first = 0; first < peers_.size(); first += most_in_one_call)
      connect_to(first, std::min(most_in_one_call, peers_.size() - first), address_of);
  }

  bool send(TaggedOperation& operation) override {
    psm_mq_req_t request = nullptr;
    check(send_(queue_, peers_[static_cast<std::size_t>(operation.peer)], 0, operation.tag,
                operation.bytes.data(), length_of(operation), &operation, &request),
          operation.peer);
    return true;
  }

  bool receive(TaggedOperation& operation) override {
    psm_mq_req_t request = nullptr;
    check(receive_(queue_, operation.tag, ~std::uint64_t{0}, 0, operation.bytes.data(), length_of(operation),
                   &operation, &request));
    return true;
  }

  TaggedOperation* poll() override {
    psm_mq_req_t request = nullptr;
    const psm_error_t result = peek_(queue_, &request, nullptr);
    if (result == PSM_MQ_NO_COMPLETIONS) return nullptr;
    check(result);
    psm_mq_status_t status{};
    const psm_error_t outcome = test_(&request, &status);
    auto* const operation = static_cast<TaggedOperation*>(status.context);
    if (status.error_code == PSM_MQ_TRUNCATION && operation->peer < 0) {
      operation->bytes = {};
      return operation;
    }
    check(outcome);
    check(status.error_code, operation->peer);
    if (operation->peer < 0) operation->bytes = operation->bytes.first(status.nbytes);
    return operation;
  }

 private:
  void connect_to(std::size_t first, std::size_t count, const AddressOf& address_of) {
    const auto peer_at = [first](std::size_t index) { return static_cast<ProcessId>(first + index); };
    std::vector<psm_epid_t> ids(count);
    for (std::size_t index = 0; index < count; ++index) ids[index] = std::stoull(address_of(peer_at(index)));
    std::vector<psm_error_t> results(count, PSM_OK);
    const psm_error_t result =
        BERTH_FIND(library_, psm_ep_connect)(endpoint_, static_cast<int>(count), ids.data(), nullptr,
                                             results.data(), &peers_[first], 60 * second_ns);
    // A peer that PSM has not come to is marked as unknown, and is not the one at fault.
    for (std::size_t index = 0; index < count; ++index) {
      if (results[index] == result) check(result, peer_at(index));
    }
    check(result);
  }

  static std::uint32_t length_of(const TaggedOperation& operation) {
    return static_cast<std::uint32_t>(operation.bytes.size());
  }

  void check(psm_error_t result, ProcessId peer = -1) const {
    if (result != PSM_OK)
      throw NetworkFailure(peer,
                           std::string("PSM says: ") + BERTH_FIND(library_, psm_error_get_string)(result));
  }

  DynamicLibrary library_ = load_psm();
  decltype(&psm_mq_isend) send_ = BERTH_FIND(library_, psm_mq_isend);
  decltype(&psm_mq_irecv) receive_ = BERTH_FIND(library_, psm_mq_irecv);
  decltype(&psm_mq_ipeek) peek_ = BERTH_FIND(library_, psm_mq_ipeek);
  decltype(&psm_mq_test) test_ = BERTH_FIND(library_, psm_mq_test);
  decltype(&psm_ep_close) close_ = BERTH_FIND(library_, psm_ep_close);
  decltype(&psm_finalize) finalize_ = BERTH_FIND(library_, psm_finalize);
  psm_ep_t endpoint_ = nullptr;
  psm_epid_t id_ = 0;
  psm_mq_t queue_ = nullptr;
  std::vector<psm_epaddr_t> peers_;
};

}  // namespace

bool has_device() { return ::access("/dev/ipath", F_OK) == 0; }

std::unique_ptr<Driver> open_driver(const PsmJobKey& key, int processes) {
  return std::make_unique<PsmDriver>(key, processes);
}

}  // namespace berth::runtime::psm
