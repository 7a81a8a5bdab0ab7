#include "queue/engines/slurm/mixed_chunks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"

namespace berth::slurm {
namespace {

bool packs(const Request& request) {
  return request.place && request.place->arrangement == Place::Arrangement::pack;
}

Slots largest_size(const Request& request) {
  return std::ranges::max(request.parts, {}, &RequestPart::slots_each).slots_each();
}

}  // namespace

bool has_mixed_chunks(const Request& request) {
  return request.is_select && request.parts.size() > 1 && !packs(request);
}

Request with_largest_chunks(Request request) {
  const std::string memory(resource::memory);
  RequestPart all{.count = 0, .ppn = largest_size(request), .resources = request.parts.front().resources};
  all.resources.erase(memory);
  Bytes most_memory;
  for (RequestPart part : request.parts) {
    if (const auto size = part.resources.extract(memory))
      most_memory = std::max(most_memory, parse_size(size.mapped(), memory));
    if (!part.host.empty() || part.resources != all.resources) {
      throw Error(
          fmt::format("{} is not supported on Slurm, because its kinds of chunk name hosts, or differ "
                      "in GPUs or properties.",
                      short_form(request)),
          "Let them differ only in ncpus, mem, mpiprocs and ompthreads, or add place=pack.");
    }
    all.count += part.count;
  }
  if (most_memory > Bytes{}) all.resources[memory] = size_text(most_memory);
  request.parts = {all};
  return request;
}

std::vector<HostShare> deal_chunks(const std::vector<Slots>& given, const Request& request) {
  const Slots size = packs(request) ? Slots{} : largest_size(request);
  std::vector<HostShare> shares;
  auto kind = request.parts.begin();
  std::int64_t dealt_of_kind = 0;
  // Where Slurm has split a chunk between hosts, the later host gets it.
  Slots room;
  for (const Slots slots : given) {
    HostShare share;
    for (room += slots; room >= size && kind != request.parts.end(); room -= size) {
      share.slots += kind->slots_each();
      share.ranks += kind->mpiprocs.value_or(1);
      if (++dealt_of_kind < kind->count) continue;
      ++kind;
      dealt_of_kind = 0;
    }
    shares.push_back({std::min(share.slots, slots), share.ranks});
  }
  return shares;
}

}  // namespace berth::slurm
