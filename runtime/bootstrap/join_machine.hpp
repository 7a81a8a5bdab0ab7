#pragma once

#include "runtime/bootstrap/machines.hpp"
#include "runtime/bootstrap/pmi_client.hpp"
#include "runtime/support/descriptor.hpp"
#include "runtime/transport/shm/memory_exchange.hpp"

namespace berth::runtime {

// Gives all ranks of a machine the same MemoryExchange. Every process of the job calls this.
//
// The machine's first rank makes the exchange, binds a socket to an abstract name, and publishes that name
// and a secret through PMI. Each other rank sends it the secret and a socket for the reply, and gets the
// exchange's descriptors. An abstract name is in no file system, so nothing is left after a crash, and it is
// the same in all user, PID and mount namespaces. Any user can send to it, which is why the secret is needed.
//
// `socket` is the unused one that berth's launcher gives each rank. Without it, the rank makes its own.
shm::MemoryExchange join_machine(const PmiClient& pmi, const Machines& machines, Descriptor socket);

}  // namespace berth::runtime
