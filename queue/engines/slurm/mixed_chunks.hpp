#pragma once

#include <cstdint>
#include <vector>

#include "maui_policy/request.hpp"

// Slurm gives all of a job's hosts one shape. So a select= with several kinds of chunk asks Slurm for as many
// chunks, all as large as the largest, and the job then uses only what it asked for.
namespace berth::slurm {

// Whether the request has several kinds of chunk that may go to different hosts.
bool has_mixed_chunks(const Request& request);

// The request with one kind of chunk, in which any of its own would fit. Throws if the kinds differ in more
// than their cores, memory, ranks and threads.
Request with_largest_chunks(Request request);

// What the chunks on one host add up to.
struct HostShare {
  Slots slots;
  std::int64_t ranks = 0;
};

// Deals the chunks of a select= to the job's hosts in order, so the first host has one of the first kind.
// `given` has each host's slots, for chunks of the largest size.
std::vector<HostShare> deal_chunks(const std::vector<Slots>& given, const Request& request);

}  // namespace berth::slurm
