#pragma once

#include <memory>
#include <string>

#include "runtime/bootstrap/machines.hpp"
#include "runtime/bootstrap/pmi_client.hpp"
#include "runtime/transport/network/driver.hpp"

namespace berth::runtime {

// A driver on a network that every process of the job has joined. It has yet to be connected.
struct ChosenDriver {
  std::unique_ptr<Driver> driver;
  bool is_psm = false;
  // What the drivers of all machines can do.
  DriverLimits limits;
  // The PMI key of the processes' addresses, for published_address().
  std::string address_key;
};

// Opens PSM if every machine has an InfiniPath adapter, and otherwise the best network of libfabric's that
// works on all of them. This is collective.
ChosenDriver choose_driver(const PmiClient& pmi, const Machines& machines, const PsmJobKey& key);

std::string published_address(const PmiClient& pmi, const std::string& address_key, ProcessId peer);

// Whether this machine would use PSM, if all others agreed.
bool wants_psm();

}  // namespace berth::runtime
