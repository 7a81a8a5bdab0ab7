#pragma once

#include <shmem.h>

#include <list>

#include "runtime/shmem/members.hpp"

// A context only numbers the PEs.
struct shmem_context {  // NOLINT(readability-identifier-naming)
  berth::runtime::shmem::Members members;
  shmem_team_t team;
  std::list<shmem_context>::iterator place;
};

namespace berth::runtime::shmem {

// -1 if there is none. The context is not the default one.
inline ProcessId number_in_job(shmem_ctx_t context, int pe) {
  return context != SHMEM_CTX_INVALID && pe >= 0 && pe < context->members.size ? context->members[pe] : -1;
}

int create_context(shmem_team_t team, long options, shmem_ctx_t& made);
void destroy_context(shmem_ctx_t context);
shmem_team_t team_with(shmem_ctx_t context);

}  // namespace berth::runtime::shmem
