#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/time.hpp"
#include "maui_policy/policy.hpp"
#include "resources/memory_size.hpp"

namespace berth {

// One part of nodes=A+B, such as "2:ppn=8:bigmem". Torque calls it a node_spec. Each term of select=A+B is
// a part too, whose ncpus is its ppn.
struct RequestPart {
  std::int64_t count = 1;
  // A part may give this in place of a count. It is a host's name or, as Torque allows, a property.
  std::string host;
  std::optional<Slots> ppn;
  std::vector<std::string> properties;
  // What each chunk asks of its host, as written: GPUs, and in select= also memory and the site's resources.
  // Only the cluster can tell whether "phase=8" is an amount or a string.
  std::map<std::string, std::string> resources;
  // Torque's mode for the GPUs, such as "exclusive_process". It does not affect where the job fits.
  std::vector<std::string> gpu_flags;
  // Only select= has these two.
  std::optional<std::int64_t> mpiprocs;
  std::optional<std::int64_t> ompthreads;

  Slots slots_each() const { return ppn.value_or(Slots{1}); }
  friend auto operator<=>(const RequestPart&, const RequestPart&) = default;
};

// PBS Pro's place=.
struct Place {
  // `pack` means one host for all chunks, unlike the match policy of that name. That policy is `free`.
  enum class Arrangement { free, pack, scatter };

  Arrangement arrangement = Arrangement::free;
  bool exclusive = false;
  // A resource whose value must be the same on all hosts, or "".
  std::string group;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is in the code that the compiler writes.
  friend auto operator<=>(const Place&, const Place&) = default;
};

// signal=, which warns a job that its walltime is about to end.
struct EarlySignal {
  int number = 0;
  Seconds before_end{};

  bool operator==(const EarlySignal&) const = default;
};

// What a job asks for with -l. It holds only names, and means the same on every cluster.
struct Request {
  std::vector<RequestPart> parts = {RequestPart{}};
  // procs=N asks for this many slots on any nodes. If it is set, the parts are ignored.
  std::optional<Slots> procs;
  // nmatchpolicy=, which overrides the site's JOBNODEMATCHPOLICY.
  std::optional<MatchPolicy> match;
  Access access = Access::shared;
  // False if each rank needs an adapter context of its own.
  bool shares_contexts = true;
  // mem= is the memory of the whole job, and pmem= that of each slot.
  std::optional<Bytes> mem;
  std::optional<Bytes> pmem;
  // An expression that the properties of each host must satisfy.
  std::string feature;
  // Properties and traits on which the hosts must agree.
  std::vector<std::string> same;
  // MPI types to detect, in order. An empty list means the site's.
  std::optional<std::vector<std::string>> mpi;
  // The parts come from select=, and so `place` takes the place of the match policy.
  bool is_select = false;
  std::optional<Place> place;
  // The generic resources of gres= and of software=. One that is cluster-wide counts once for the job, and
  // one that nodes have counts for each chunk.
  Consumables gres;
  Consumables software;
  // host=: the job uses no other nodes.
  std::vector<std::string> hosts;
  // The values of arch= and opsys=, by those names, which every host must match.
  std::map<std::string, std::string> traits;
  // advres=: the job starts only on this reservation's nodes, and while it is active.
  std::string reservation;
  // partition=: the job runs in one of these.
  std::vector<std::string> partitions;
  // nodeset=, which takes the place of the site's node sets.
  std::optional<NodeSetPolicy> node_set;

  std::optional<Seconds> walltime;
  std::string qos;
  std::optional<EarlySignal> signal;
  // Those of Moab's flags= that permit something, such as RESTARTABLE, with colons between them.
  std::string permissions;
  // Limits on each process. cput also limits all of them together.
  std::optional<Bytes> vmem;
  std::optional<Bytes> pvmem;
  std::optional<Bytes> file;
  std::optional<Seconds> cput;
  std::optional<Seconds> pcput;

  Slots slots() const;
  std::int64_t gpus() const;
  // The memory that all of the job's processes may have together. There is none if any chunk asks for none.
  std::optional<Bytes> total_memory() const;
  // The amounts of gres= and software= together.
  Consumables generic_resources() const;
  // The memory that each slot needs if the job has `total` slots.
  Bytes memory_per_slot(Slots total) const;
  // The members that affect where the job fits, apart from its walltime.
  auto geometry() const {
    return std::tie(parts, procs, match, access, shares_contexts, mem, pmem, feature, same, mpi, is_select,
                    place, gres, software, hosts, traits, reservation, partitions, node_set);
  }
  bool operator==(const Request&) const = default;
};

// Reads the value of nodes=, such as "2:ppn=8+n07:ppn=4:bigmem".
std::vector<RequestPart> parse_parts(std::string_view text);
std::string to_string(const std::vector<RequestPart>& parts);

// Throws if the part, which was written as `text`, has so many slots that a sum could overflow.
void check_size(const RequestPart& part, std::string_view text);

// Reads a count from 1 to a billion. `what` names the count in the error.
std::int64_t parse_count(std::string_view text, std::string_view what);

// The request for a message: "nodes=2:ppn=8", "procs=16" or "select=2:ncpus=8", cut short if it is long.
std::string short_form(const Request& request);

// The rule that places this request at a site. procs= and select= mean the same under every policy.
MatchPolicy match_policy_for(const Request& request, const PlacementPolicy& policy);

}  // namespace berth
