#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/time.hpp"
#include "maui_policy/policy.hpp"
#include "resources/memory_size.hpp"

namespace berth {

// One part of nodes=A+B, such as "2:ppn=8:bigmem". Torque calls it a node_spec.
struct RequestPart {
  std::int64_t count = 1;
  // A part may give this in place of a count. It is a host's name or, as Torque allows, a property.
  std::string host;
  std::optional<Slots> ppn;
  std::vector<std::string> properties;

  Slots slots_each() const { return ppn.value_or(Slots{1}); }
  friend auto operator<=>(const RequestPart&, const RequestPart&) = default;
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

  std::optional<Seconds> walltime;
  std::string qos;
  // Limits on each process.
  std::optional<Bytes> vmem;
  std::optional<Bytes> pvmem;
  std::optional<Bytes> file;
  std::optional<Seconds> cput;
  std::optional<Seconds> pcput;

  Slots slots() const;
  // The memory that each slot needs if the job has `total` slots.
  Bytes memory_per_slot(Slots total) const;
  // The members that affect where the job fits, apart from its walltime.
  auto geometry() const {
    return std::tie(parts, procs, match, access, shares_contexts, mem, pmem, feature, same, mpi);
  }
  bool operator==(const Request&) const = default;
};

// Reads the value of nodes=, such as "2:ppn=8+n07:ppn=4:bigmem".
std::vector<RequestPart> parse_parts(std::string_view text);
std::string to_string(const std::vector<RequestPart>& parts);

// Reads a count from 1 to a billion. `what` names the count in the error.
std::int64_t parse_count(std::string_view text, std::string_view what);

// The request for a message: "nodes=2:ppn=8" or "procs=16", cut short if it is long.
std::string short_form(const Request& request);

// The rule that places this request at a site. procs= packs under every policy.
MatchPolicy match_policy_for(const Request& request, const PlacementPolicy& policy);

}  // namespace berth
