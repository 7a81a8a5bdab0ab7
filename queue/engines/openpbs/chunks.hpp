#pragma once

#include <string>

#include "maui_policy/cluster.hpp"
#include "maui_policy/request.hpp"

// Says in OpenPBS's own terms what a request means at this site. Both berth's qsub and the server's hook do
// this, so the answer is the same whichever qsub a job comes through.
namespace berth::openpbs {

// The values of select= and place=. The place is empty if OpenPBS's default is to hold.
struct Chunks {
  std::string select;
  std::string place;
};

// Under EXACTNODE the chunks are scattered. Otherwise their place is free, and OpenPBS fills one host after
// another. The chunks include the request's mem=.
Chunks chunks_for(const Request& request, const Cluster& cluster, const PlacementPolicy& policy);

// Adds adapter contexts to each chunk of a job that may span hosts, unless the chunk names them already.
std::string with_contexts(const Chunks& chunks, bool shares_contexts, const Cluster& cluster);

}  // namespace berth::openpbs
