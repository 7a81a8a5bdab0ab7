// usage: stranger ranks|psm|ofi|rdma|late
// With two ranks on two nodes, rank 0 plays a stranger who knows all about its own job but one bit of the
// secret.
//   ranks      From an endpoint that is not the job's, it sends to rank 1's MPI and OpenSHMEM.
//   psm, ofi   It sends packets and a direct transfer to a bare Network on that driver.
//   rdma       It writes to registered memory, with one bit of the key wrong.
//   late       It sends over PSM to a rank that will only close its driver.
// The first four end with the right secret or key, which shows that only that kept the others out.
#include <mpi.h>
#include <shmem.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <string_view>
#include <vector>

#include "runtime/bootstrap/process.hpp"
#include "runtime/transport/ofi/networks.hpp"
#include "runtime/transport/ofi/ofi_driver.hpp"
#include "runtime/transport/psm/psm_driver.hpp"

namespace berth::runtime {
namespace {

constexpr int genuine = 7;
constexpr ProcessId victim = 1;

Secret with_wrong_bit(Secret secret, std::size_t bit) {
  secret.words.at(bit / 64) ^= std::uint64_t{1} << (bit % 64);
  return secret;
}

std::unique_ptr<Driver> open_first_offer() {
  const auto fabric = std::make_shared<const ofi::Fabric>(node_name());
  const ofi::NetworkId network = ofi::memberships_of(fabric->offers()).at(0).network;
  return ofi::open_driver(fabric, ofi::offers_on(network, fabric->offers()).at(0), 2);
}

class Stranger {
 public:
  explicit Stranger(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}

  // Its packets are the first that the victim gets under the name `sender`, so they are next in order.
  Network& new_network(std::uint64_t tag, Secret secret, ProcessId sender) {
    return networks_.emplace_back(driver_, tag, secret, sender, 2);
  }

  static void finish(Network& network) {
    while (network.busy()) network.poll({});
  }

  // To MPI it is a message with that tag. To remote access it is a packet with a wild number of runs.
  void send_packet(std::uint64_t tag, Secret secret, ProcessId sender, int message_tag) {
    Network& network = new_network(tag, secret, sender);
    network.send(victim, 0, {0, sender, message_tag}, 128,
                 [](std::byte* payload) { std::memset(payload, 0x55, 128); });
    finish(network);
  }

  void send_forgeries(std::uint64_t tag, Secret secret, ProcessId sender) {
    for (const std::size_t bit : {0UL, 63UL, 64UL, 127UL})
      send_packet(tag, with_wrong_bit(secret, bit), sender, 666);
    for (const std::size_t length : {0UL, 39UL}) send_junk(tag, length);
  }

  // libfabric's TCP providers answer this by closing the connection.
  void send_oversized(std::uint64_t tag) {
    try {
      send_junk(tag, Network::largest_packet + 1000);
    } catch (const NetworkFailure&) {
      return;
    }
  }

 private:
  void send_junk(std::uint64_t tag, std::size_t length) {
    Network& network = new_network(tag, {}, 0);
    network.send_direct(victim, tag, std::span(junk_).first(length), nullptr);
    finish(network);
  }

  std::vector<std::byte> junk_ = std::vector<std::byte>(2 * Network::largest_packet);
  SharedDriver driver_;
  std::deque<Network> networks_;
};

// They are never destroyed, since their drivers hold their networks' buffers.
Stranger* stranger = nullptr;
Stranger* clumsy_stranger = nullptr;

void attack_ranks() {
  MPI_Init(nullptr, nullptr);
  shmem_init();
  if (shmem_my_pe() == 0) {
    Process& process = Process::acquire();
    const PmiClient& pmi = process.pmi;
    NetworkKeys keys{};
    pmi.get("berth-keys", 0).copy(reinterpret_cast<char*>(&keys), sizeof keys);
    const auto new_stranger = [&] {
      auto driver = open_first_offer();
      driver->connect([address = process.address_of(victim)](ProcessId /*peer*/) { return address; });
      return new Stranger(std::move(driver));
    };
    clumsy_stranger = new_stranger();
    clumsy_stranger->send_oversized(keys.tag_of(NetworkUser::messages));
    stranger = new_stranger();
    for (const NetworkUser user : {NetworkUser::remote_access, NetworkUser::messages})
      stranger->send_forgeries(keys.tag_of(user), keys.secret, victim);
    stranger->send_packet(keys.tag_of(NetworkUser::messages), keys.secret, victim, genuine);
    process.release();
  } else {
    MPI_Status status;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    std::printf("got %d\n", status.MPI_TAG);
  }
  shmem_finalize();
  MPI_Finalize();
}

std::unique_ptr<Driver> connected(std::unique_ptr<Driver> driver, const PmiClient& pmi) {
  pmi.put("address", driver->address());
  pmi.barrier();
  driver->connect([&](ProcessId peer) { return pmi.get("address", peer); });
  pmi.barrier([&] { driver->poll(); });
  return driver;
}

void attack_driver(bool uses_psm) {
  PmiClient pmi;
  const auto keys = pmi.bcast_value("keys", random_value<NetworkKeys>(), 0);
  const std::uint64_t tag = keys.tag_of(NetworkUser::messages);
  stranger = new Stranger(connected(uses_psm ? psm::open_driver(keys.psm, 2) : open_first_offer(), pmi));

  std::vector<std::byte> data(100'000);
  if (pmi.rank() == victim) {
    Network& network = stranger->new_network(tag, keys.secret, victim);
    pmi.bcast_value("tag", network.receive_direct(0, data, &data), victim);
    const Network::Handlers handlers{[](const Packet& packet) { std::printf("got %d\n", packet.header.tag); },
                                     [](void* /*owner*/) { std::puts("the forged transfer is complete"); }};
    const auto poll = [&] {
      try {
        network.poll(handlers);
      } catch (const NetworkFailure& failure) {
        std::puts(failure.what());
      }
    };
    // The direct transfer, its trailer and the genuine packet.
    while (network.received().messages < 3) poll();
    pmi.barrier(poll);
  } else {
    const auto direct_tag = pmi.bcast_value("tag", std::uint64_t{0}, victim);
    if (uses_psm) stranger->send_oversized(tag);
    stranger->send_forgeries(tag, keys.secret, 0);
    stranger->send_packet(tag, keys.secret, 0, genuine);
    Network& network = stranger->new_network(tag, with_wrong_bit(keys.secret, 5), 0);
    network.send_direct(victim, direct_tag, data, nullptr);
    Stranger::finish(network);
    pmi.barrier([&] { network.poll({}); });
  }
  pmi.finalize();
}

void attack_registered_memory() {
  PmiClient pmi;
  const auto driver = open_first_offer();
  const std::string address = pmi.bcast("address", driver->address(), victim);
  std::array<int, 2> words{};
  const std::span memory = std::as_writable_bytes(std::span(words));
  const RdmaKey key =
      pmi.bcast_value("key", driver->register_memory(memory, KeyKind::random).value(), victim);
  if (pmi.rank() != victim) {
    const auto write = [&](RdmaKey place, int value) {
      // The provider closes the connection after a wrong key, so each try has a new endpoint.
      TaggedOperation operation{
          .peer = victim, .bytes = std::as_writable_bytes(std::span(&value, 1)), .place = place};
      const auto own = open_first_offer();
      own->add_peer(victim, address);
      try {
        while (!own->write(operation)) own->poll();
        while (own->poll() == nullptr) continue;
      } catch (const NetworkFailure&) {
        return;
      }
    };
    for (const int bit : {0, 31, 63}) write({key.key ^ std::uint64_t{1} << bit, key.address}, 666);
    write({key.key, key.address + sizeof(int)}, genuine);
  }
  pmi.barrier([&] { driver->poll(); });
  if (pmi.rank() == victim) std::printf("got %d %d\n", words[0], words[1]);
  pmi.finalize();
}

void send_to_closing_driver() {
  PmiClient pmi;
  TaggedOperation empty_message{.peer = victim};
  auto driver = connected(psm::open_driver(pmi.bcast_value("key", random_value<PsmJobKey>(), 0), 2), pmi);
  pmi.barrier();
  if (pmi.rank() != victim) driver->send(empty_message);
  pmi.barrier();
  driver.reset();
  pmi.finalize();
}

}  // namespace
}  // namespace berth::runtime

int main(int argc, char** argv) try {
  const std::string_view target = argv[argc - 1];
  if (target == "ranks") berth::runtime::attack_ranks();
  if (target == "late") berth::runtime::send_to_closing_driver();
  if (target == "rdma") berth::runtime::attack_registered_memory();
  if (target == "psm" || target == "ofi") berth::runtime::attack_driver(target == "psm");
  return 0;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "stranger: %s\n", fault.what());
  return 1;
}
