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

// One term of nodes=A+B.
struct Part {
  std::int64_t count = 1;
  // In place of a count: a host's name or, as Torque allows, a property.
  std::string host;
  std::optional<Slots> ppn;
  std::vector<std::string> properties;

  Slots slots_each() const { return ppn.value_or(Slots{1}); }
  friend auto operator<=>(const Part&, const Part&) = default;
};

struct Request {
  std::vector<Part> parts = {Part{}};
  // So many slots anywhere, in place of the parts.
  std::optional<Slots> procs;
  // Overrides the site's policy.
  std::optional<MatchPolicy> match;
  Access access = Access::shared;
  // False if each rank needs an adapter context of its own.
  bool shares_contexts = true;
  // For the whole job, and for each slot.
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
  // If the job had so many slots.
  Bytes memory_per_slot(Slots total) const;
  // The members that bear on where it fits.
  auto geometry() const {
    return std::tie(parts, procs, match, access, shares_contexts, mem, pmem, feature, same, mpi);
  }
  bool operator==(const Request&) const = default;
};

// The value of nodes=, such as "2:ppn=8+n07:ppn=4:bigmem".
std::vector<Part> parse_parts(std::string_view text);
std::string to_string(const std::vector<Part>& parts);

// A count in a request: from 1 to a billion. `what` names it in the error.
std::int64_t parse_count(std::string_view text, std::string_view what);

// "nodes=2:ppn=8" or "procs=16", cut short if it is too long for a message.
std::string shape(const Request& request);

// The rule that places this request at a site. procs= packs under every policy.
MatchPolicy match_policy_for(const Request& request, const SitePolicy& site);

}  // namespace berth
