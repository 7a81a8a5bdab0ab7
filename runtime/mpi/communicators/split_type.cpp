#include <algorithm>
#include <array>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/communicators/constructors.hpp"
#include "runtime/mpi/communicators/hardware.hpp"

// MPI_Comm_split_type, which groups processes by what they share.
namespace berth::runtime::mpi {
namespace {

constexpr std::string_view resource_type_key = "mpi_hw_resource_type";

// The processes that give equal locations stay together.
struct Location {
  ProcessName machine;
  // The node's name counts as well as the machine, so that a virtual cluster behaves like a real one.
  std::array<char, MPI_MAX_PROCESSOR_NAME> node;
  std::uint64_t instance;

  auto operator<=>(const Location&) const = default;
};

std::optional<Location> on_this_node(std::optional<unsigned> instance) {
  if (!instance) return std::nullopt;
  Location location{world().transports().name_of(world().machines.here.front()), {}, *instance};
  copy_text(node_name(), TextBuffer{location.node.data(), location.node.size()});
  return location;
}

// Returns a location that all processes of the set share, and no other.
Location location_of_set(std::string_view name) {
  return {world().transports().name_of(process_set(name).front()), {}, 0};
}

std::optional<Location> guided_location(int type, const Info& hints) {
  if (type == MPI_UNDEFINED) return std::nullopt;
  if (type == MPI_COMM_TYPE_SHARED) return on_this_node(0);
  if (type != MPI_COMM_TYPE_HW_GUIDED && type != MPI_COMM_TYPE_RESOURCE_GUIDED)
    reject(MPI_ERR_UNSUPPORTED_OPERATION, "the split type", type, "which the standard does not define");
  if (const auto set = hints.get("mpi_pset_name"); set && type == MPI_COMM_TYPE_RESOURCE_GUIDED)
    return location_of_set(*set);
  const auto resource = hints.get(resource_type_key);
  if (!resource) return std::nullopt;
  return on_this_node(*resource == "mpi_shared_memory" ? 0 : hardware_instance(*resource));
}

std::vector<Location> all_locations(const std::optional<Location>& own, Comm& comm) {
  std::vector<Location> all = allgather_values(own.value_or(Location{}), comm);
  if (comm.is_inter())
    std::ranges::copy(allgather_remote_values(own.value_or(Location{}), comm), std::back_inserter(all));
  return all;
}

std::optional<Comm> split_by(const std::optional<Location>& own, const std::vector<Location>& all, int key,
                             Comm& comm) {
  const auto is_before = [&](const Location& other) { return other < *own; };
  return split(comm, own ? static_cast<int>(std::ranges::count_if(all, is_before)) : MPI_UNDEFINED, key);
}

// Splits at the largest kind of hardware that sets any two of the processes apart.
std::optional<Comm> split_unguided(int key, Comm& comm) {
  const std::vector<HardwareLevel> levels = hardware_levels();
  // Machines may have different numbers of levels, but those differ at the first already.
  for (const HardwareLevel& level : levels) {
    const std::optional<Location> own = on_this_node(level.instance);
    const std::vector<Location> all = all_locations(own, comm);
    if (std::ranges::count(all, all.front()) == std::ssize(all)) continue;
    std::optional<Comm> part = split_by(own, all, key, comm);
    if (part) part->hints.set(resource_type_key, level.name);
    return part;
  }
  return std::nullopt;
}

}  // namespace

void api::comm_split_type(Comm& comm, int type, int key, const Info& hints, MPI_Comm& made) {
  if (type == MPI_COMM_TYPE_HW_UNGUIDED) {
    made = handle_for(split_unguided(key, comm), comm);
  } else {
    const std::optional<Location> own = guided_location(type, hints);
    made = handle_for(split_by(own, all_locations(own, comm), key, comm), comm);
  }
  if (made != MPI_COMM_NULL) comm_set_info(comm_of(made), hints);
}

void api::get_hw_resource_info(MPI_Info& made) {
  Info info;
  for (const HardwareLevel& level : hardware_levels())
    info.set(level.name, level.instance ? "true" : "false");
  made = handle_for(std::move(info));
}

}  // namespace berth::runtime::mpi
