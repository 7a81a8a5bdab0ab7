#include "runtime/shmem/contexts.hpp"

#include "runtime/shmem/access.hpp"
#include "runtime/shmem/team_table.hpp"

namespace berth::runtime::shmem {

int create_context(shmem_team_t team, long options, shmem_ctx_t& made) {
  made = SHMEM_CTX_INVALID;
  if (team == SHMEM_TEAM_INVALID) return 1;
  if ((options & ~(SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE)) != 0) {
    report("the options " + std::to_string(options) + " have a bit that is no SHMEM_CTX_ constant");
    return 1;
  }
  Teams::Entry& entry = self().teams->at(team);
  const std::lock_guard lock(self().teams->mutex);
  if (!Teams::is_predefined(team) && std::ssize(entry.contexts) >= entry.num_contexts) {
    if (self().settings.debug) report("the team's num_contexts is " + std::to_string(entry.num_contexts));
    return 1;
  }
  made = &entry.contexts.emplace_front(shmem_context{entry.team.members(), team, {}});
  made->place = entry.contexts.begin();
  return 0;
}

void destroy_context(shmem_ctx_t context) {
  if (context == SHMEM_CTX_INVALID) return;
  if (context == SHMEM_CTX_DEFAULT) fail("the default context cannot be destroyed");
  quiet(inner_call());
  Teams::Entry& entry = self().teams->at(context->team);
  const std::lock_guard lock(self().teams->mutex);
  entry.contexts.erase(context->place);
}

shmem_team_t team_with(shmem_ctx_t context) {
  if (context == SHMEM_CTX_INVALID) return SHMEM_TEAM_INVALID;
  return context == SHMEM_CTX_DEFAULT ? SHMEM_TEAM_WORLD : context->team;
}

}  // namespace berth::runtime::shmem
