#pragma once

#include <shmem.h>

#include <list>

#include "runtime/shmem/members.hpp"

// What a shmem_ctx_t points to. All contexts share one stream of packets, so a context only says how its
// team numbers the PEs.
struct shmem_context {  // NOLINT(readability-identifier-naming)
  berth::runtime::shmem::PeSet members;
  shmem_team_t team;
  std::list<shmem_context>::iterator place;
};

namespace berth::runtime::shmem {

// Returns the world number of the context's PE, or -1 if there is none. The context must not be the default.
inline ProcessId number_in_job(shmem_ctx_t context, int pe) {
  return context != SHMEM_CTX_INVALID && pe >= 0 && pe < context->members.size ? context->members[pe] : -1;
}

int create_context(shmem_team_t team, long options, shmem_ctx_t& made);
void destroy_context(shmem_ctx_t context);
shmem_team_t team_with(shmem_ctx_t context);

}  // namespace berth::runtime::shmem
