/* A model of a collective region for spin (transport/shm/collective_region.hpp). Three ranks go through steps
 * that pass data down a tree or up it, and all may sleep. It must never stop early, and a reader must get the
 * data of its own step, although the flags are reused.
 *
 * With -DCHAIN, rank 1 is rank 2's parent. Otherwise rank 0 is the parent of both. */
#define flag_release 1
#define done_release 2
#define reuse_check 3
#define publish_wake 4
#define done_wake 5
#define PROCESSES 3
#include "wakeup.pml"

#ifdef CHAIN
#define PARENT(rank) ((rank) - 1)
#else
#define PARENT(rank) ((rank) == 0 -> -1 : 0)
#endif

/* The fan-in and the fan-out of an allreduce, and then a broadcast, in which the root runs ahead. */
#define STEPS 3
#define FLAGS 1
#define READS(reader, writer, step) ((step) == 1 -> PARENT(writer) == (reader) : PARENT(reader) == (writer))
#define HAS_READERS(writer, step) (READS(0, writer, step) || READS(1, writer, step) || READS(2, writer, step))
#define AT(rank, step) ((rank) * FLAGS + (step) % FLAGS)

byte flag[PROCESSES * FLAGS], data[PROCESSES * FLAGS], done[PROCESSES];

/* Wakeup::watch, inside ProgressEngine::wait_until. */
#define WAIT_UNTIL(condition, owner) \
  do \
  :: condition -> break \
  :: else -> \
    if :: sleep[_pid] != awake -> start_watching(owner) :: else fi; \
    if :: condition -> break :: else -> idle() fi \
  od; \
  stop_idling()

active [PROCESSES] proctype rank() {
  WAKEUP_VARIABLES;
  byte step = 1, peer, last_use[FLAGS];
  do
  :: step > STEPS -> break
  :: else ->
    do
    :: d_step { peer < PROCESSES && !READS(_pid, peer, step) -> peer++ }
    :: peer < PROCESSES && READS(_pid, peer, step) ->
      WAIT_UNTIL(flag[AT(peer, step)] == step, peer);
      if :: !HAS(done_release) -> done[_pid] = step :: else fi;
      d_step { assert(data[AT(peer, step)] == step); peer++ }
    :: d_step { peer == PROCESSES -> peer = 0 }; break
    od;

    if
    :: HAS_READERS(_pid, step) ->
      /* CollectiveRegion::try_claim waits for the readers of the step that last used the flag. */
#define MUST_AWAIT (HAS(reuse_check) && READS(peer, _pid, last_use[step % FLAGS]))
      do
      :: d_step { peer < PROCESSES && !MUST_AWAIT -> peer++ }
      :: peer < PROCESSES && MUST_AWAIT -> WAIT_UNTIL(done[peer] >= last_use[step % FLAGS], peer); peer++
      :: d_step { peer == PROCESSES -> peer = 0; last_use[step % FLAGS] = step }; break
      od;
      if :: !HAS(flag_release) -> flag[AT(_pid, step)] = step :: else fi;
      data[AT(_pid, step)] = step;
      STORE_AND_LOOK(flag[AT(_pid, step)] = step);
      if :: wanted && HAS(publish_wake) -> wake_own_watchers() :: else fi
    :: else
    fi;

    /* A rank that has published looks for watchers here again, so that wake-up would hide a missing first one. */
    STORE_AND_LOOK(done[_pid] = step);
    if :: wanted && HAS(done_wake) && (HAS(publish_wake) || !HAS_READERS(_pid, step)) -> wake_own_watchers() :: else fi;
    d_step { wanted = false; step++ }
  od
}
