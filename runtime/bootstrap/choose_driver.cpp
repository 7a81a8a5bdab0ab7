#include "runtime/bootstrap/choose_driver.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <vector>

#include "runtime/support/memcheck.hpp"
#include "runtime/transport/network/ring_probe.hpp"
#include "runtime/transport/ofi/networks.hpp"
#include "runtime/transport/ofi/ofi_driver.hpp"
#include "runtime/transport/ofi/provider_settings.hpp"
#include "runtime/transport/psm/psm_driver.hpp"

// Each machine's first process, its leader, speaks for the machine, and rank 0 decides.
namespace berth::runtime {
namespace {

// A published address starts with one of these. After the second comes the cause.
constexpr char opened = '+';
constexpr char failed = '-';

// On a busy machine, a working adapter may take seconds to make its first connection.
constexpr std::chrono::seconds probe_patience{20};

// A PMI value holds 512 bytes.
constexpr std::size_t max_networks = 40;
using ShortText = std::array<char, 200>;

ShortText shortened(const std::string& text) {
  ShortText result{};
  text.copy(result.data(), result.size() - 1);
  return result;
}

template <class Value>
std::string bytes_of_all(std::vector<Value> values) {
  for (Value& value : values) clear_padding(value);
  // The first character is there because some launchers refuse an empty value.
  return '=' + std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value));
}

template <class Value>
std::vector<Value> values_in(const std::string& bytes) {
  std::vector<Value> values((bytes.size() - 1) / sizeof(Value));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(Value), 1);
  return values;
}

// What a leader reports of an attempt to use a network, and what rank 0 then makes of all the reports.
struct Outcome {
  DriverLimits limits;
  // It is empty if the network works.
  ShortText failure;
  // The node and an active adapter of its, if it has one and the network is not an adapter's.
  ShortText unused_adapter;
};

class Chooser {
 public:
  Chooser(const PmiClient& pmi, const Machines& machines) : pmi_(pmi), machines_(machines) {
    for (ProcessId process = 0; process < pmi.size(); ++process) {
      if (machines.leader_of[static_cast<std::size_t>(process)] == process) leaders_.push_back(process);
    }
  }

  bool agree_on_psm() const {
    const std::vector<std::string> wishes = gather("berth-wanted", wants_psm() ? "psm" : "ofi");
    return pmi_.bcast("berth-transport", std::ranges::count(wishes, "ofi") == 0 ? "psm" : "ofi", 0) == "psm";
  }

  ChosenDriver open_psm(const PsmJobKey& key) const {
    ChosenDriver chosen{psm::open_driver(key, pmi_.size()), true, {}, "berth-address"};
    pmi_.put(chosen.address_key, opened + chosen.driver->address());
    pmi_.barrier();
    return chosen;
  }

  ChosenDriver open_libfabric() const {
    const auto fabric = std::make_shared<const ofi::Fabric>(node_name());
    if (fabric->offers().empty()) {
      throw std::runtime_error(
          "libfabric has no provider of tagged messages between machines. fi_info lists them, and "
          "FI_PROVIDER narrows the choice");
    }
    std::string first_failure;
    int attempt = 0;
    for (const ofi::NetworkId network : agree_on_networks(*fabric)) {
      // The probe is declared first, so that a driver that has failed is closed before it goes.
      RingProbe probe;
      ChosenDriver chosen{.address_key = "berth-address" + std::to_string(attempt++)};
      const Outcome outcome = try_network(fabric, ofi::offers_on(network, fabric->offers()), probe, chosen);
      if (outcome.failure.front() == '\0') {
        report_unused_adapter(outcome, first_failure);
        chosen.limits = outcome.limits;
        return chosen;
      }
      if (first_failure.empty()) first_failure = outcome.failure.data();
    }
    throw std::runtime_error(!first_failure.empty()
                                 ? "no network works on all of the job's nodes. " + first_failure
                                 : "the job's nodes have no provider of libfabric in common. fi_info lists a "
                                   "node's providers, and FI_PROVIDER narrows the choice");
  }

 private:
  bool is_leader() const { return pmi_.rank() == machines_.here.front(); }

  // A barrier, which returns the leaders' bytes at rank 0, and nothing elsewhere.
  std::vector<std::string> gather(const std::string& key, const std::string& bytes,
                                  const std::function<void()>& meanwhile = {}) const {
    if (is_leader()) pmi_.put(key, bytes);
    pmi_.barrier(meanwhile);
    std::vector<std::string> all;
    for (std::size_t index = 0; pmi_.rank() == 0 && index < leaders_.size(); ++index)
      all.push_back(pmi_.get(key, leaders_[index]));
    return all;
  }

  std::vector<ofi::NetworkId> agree_on_networks(const ofi::Fabric& fabric) const {
    std::vector<ofi::Membership> own = ofi::memberships_of(fabric.offers());
    own.resize(std::min(own.size(), max_networks));
    std::vector<std::vector<ofi::Membership>> all;
    for (const std::string& bytes : gather("berth-networks", bytes_of_all(own)))
      all.push_back(values_in<ofi::Membership>(bytes));
    const auto common = all.empty() ? std::vector<ofi::NetworkId>{} : ofi::common_networks(all);
    return values_in<ofi::NetworkId>(pmi_.bcast("berth-common", bytes_of_all(common), 0));
  }

  // Returns what to publish as this process's address.
  std::string open_first(const std::shared_ptr<const ofi::Fabric>& fabric,
                         const std::vector<ofi::Offer>& offers, ChosenDriver& chosen) const {
    std::string cause;
    for (const ofi::Offer& offer : offers) {
      try {
        chosen.driver = ofi::open_driver(fabric, offer, pmi_.size());
        return opened + chosen.driver->address();
      } catch (const NetworkFailure& failure) {
        chosen.driver.reset();
        if (cause.empty()) cause = "cannot open " + offer.device + ": " + failure.cause();
      }
    }
    return failed +
           std::string(shortened(cause.empty() ? "is offered no device on the network" : cause).data());
  }

  // Returns why this leader cannot talk to its neighbours, or "".
  std::string probe_neighbours(RingProbe& probe, const ChosenDriver& chosen) const {
    const auto place = static_cast<std::size_t>(std::ranges::find(leaders_, pmi_.rank()) - leaders_.begin());
    const auto if_open = [&](std::size_t distance) {
      const ProcessId leader = leaders_[(place + distance) % leaders_.size()];
      return pmi_.get(chosen.address_key, leader).front() == opened ? std::optional(leader) : std::nullopt;
    };
    chosen.driver->connect([&](ProcessId peer) { return published_address(pmi_, chosen.address_key, peer); });
    try {
      if (probe.run(*chosen.driver, if_open(1), if_open(leaders_.size() - 1).has_value(), probe_patience))
        return "";
      return "gets no answer over " + chosen.driver->device().name;
    } catch (const NetworkFailure& failure) {
      return "cannot send over " + chosen.driver->device().name + ": " + failure.cause();
    }
  }

  Outcome outcome_here(bool is_adapter, RingProbe& probe, const ChosenDriver& chosen) const {
    Outcome outcome{};
    // Over TCP there is nothing better to turn to, and a failure is reported when it matters.
    std::string cause = is_adapter && chosen.driver ? probe_neighbours(probe, chosen) : "";
    for (const ProcessId process : machines_.here) {
      const std::string address = pmi_.get(chosen.address_key, process);
      if (address.front() == failed) cause = address.substr(1);
    }
    if (!cause.empty()) outcome.failure = shortened("A rank on " + node_name() + " " + cause);
    if (chosen.driver) outcome.limits = chosen.driver->limits();
    if (const std::string adapter = is_adapter ? "" : ofi::active_adapter(); !adapter.empty())
      outcome.unused_adapter = shortened(node_name() + " has the adapter " + adapter);
    return outcome;
  }

  Outcome try_network(const std::shared_ptr<const ofi::Fabric>& fabric, const std::vector<ofi::Offer>& offers,
                      RingProbe& probe, ChosenDriver& chosen) const {
    pmi_.put(chosen.address_key, open_first(fabric, offers, chosen));
    pmi_.barrier();
    const bool is_adapter = !offers.empty() && ofi::is_adapter(offers.front().medium);
    const Outcome own = is_leader() ? outcome_here(is_adapter, probe, chosen) : Outcome{};
    // A neighbour's probe may still need this leader's answer.
    const auto keep_answering = [&] {
      try {
        if (is_leader() && is_adapter && chosen.driver) chosen.driver->poll();
      } catch (const NetworkFailure&) {
        // The neighbour reports that.
      }
    };
    Outcome all{};
    for (const std::string& bytes :
         gather(chosen.address_key + "-report", bytes_of_all<Outcome>({own}), keep_answering)) {
      const Outcome one = values_in<Outcome>(bytes).at(0);
      all.limits = {std::min(all.limits.tag_bits, one.limits.tag_bits),
                    std::min(all.limits.message_size, one.limits.message_size)};
      if (all.failure.front() == '\0') all.failure = one.failure;
      if (all.unused_adapter.front() == '\0') all.unused_adapter = one.unused_adapter;
    }
    return values_in<Outcome>(pmi_.bcast(chosen.address_key + "-result", bytes_of_all<Outcome>({all}), 0))
        .at(0);
  }

  // A user who has named a provider has made the choice.
  void report_unused_adapter(const Outcome& outcome, const std::string& first_failure) const {
    if (pmi_.rank() != 0 || outcome.unused_adapter.front() == '\0' || std::getenv("FI_PROVIDER") != nullptr)
      return;
    std::fprintf(stderr, "berth: this job uses TCP, although %s. %s.\n", outcome.unused_adapter.data(),
                 first_failure.empty() ? "libfabric offers no adapter that all of the job's nodes can share. "
                                         "`berth doctor` shows what each node would use"
                                       : first_failure.c_str());
  }

  const PmiClient& pmi_;
  const Machines& machines_;
  std::vector<ProcessId> leaders_;
};

// PSM needs these variables to share contexts among a machine's ranks, and not every launcher sets them.
void export_local_ranks(const Machines& machines, ProcessId self) {
  const auto place = std::ranges::find(machines.here, self) - machines.here.begin();
  ::setenv("MPI_LOCALRANKID", std::to_string(place).c_str(), 0);
  ::setenv("MPI_LOCALNRANKS", std::to_string(machines.here.size()).c_str(), 0);
}

}  // namespace

bool wants_psm() {
  const char* const setting = std::getenv("BERTH_TRANSPORT");
  const std::string name = setting != nullptr ? setting : "";
  if (name.empty()) return psm::has_device();
  if (name != "psm" && name != "ofi")
    throw std::runtime_error("BERTH_TRANSPORT is \"" + name + "\", and only psm and ofi are supported");
  return name == "psm";
}

ChosenDriver choose_driver(const PmiClient& pmi, const Machines& machines, const PsmJobKey& key) {
  const Chooser chooser(pmi, machines);
  export_local_ranks(machines, pmi.rank());
  if (chooser.agree_on_psm()) return chooser.open_psm(key);
  const ofi::ProviderVariables variables(key, pmi.size(), machines.here.size());
  return chooser.open_libfabric();
}

std::string published_address(const PmiClient& pmi, const std::string& address_key, ProcessId peer) {
  return pmi.get(address_key, peer).substr(1);
}

}  // namespace berth::runtime
