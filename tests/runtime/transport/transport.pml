/* A model of transport/shm for spin: senders fill a ring, a receiver empties it, and all may sleep.
 * It must never stop early, and every packet must arrive whole, once and in order. */
#define sequence_release 1
#define sequence_acquire 2
#define consumed_release 3
#define packet_wake 4
#define room_wake 5
#define atomic_claim 6

/* One sender makes it a fastbox. */
#ifndef SENDERS
#define SENDERS 2
#endif
#define PACKETS (4 / SENDERS)
#define CELLS 2
#define RECEIVER SENDERS
#define PROCESSES (SENDERS + 1)
#include "wakeup.pml"

byte sequence[CELLS], payload[CELLS], claimed, consumed;

/* claim_shared. `cell` stays 0 if the ring is full. */
inline claim() {
  seen = consumed;
  if
  :: HAS(atomic_claim) -> d_step { if :: claimed - seen < CELLS -> claimed++; cell = claimed :: else fi; seen = 0 }
  :: else -> if :: claimed - seen < CELLS -> cell = claimed + 1; claimed = cell :: else fi
  fi
}

active [SENDERS] proctype sender() {
  WAKEUP_VARIABLES;
  byte sent, cell;
  bool asleep;
  do
  :: sent == PACKETS -> break
  :: else ->
    claim();
    if
    :: cell == 0 && sleep[_pid] != awake ->
      start_watching(RECEIVER);
      claim()
    :: else
    fi;
    if
    :: cell == 0 -> idle()
    :: else ->
      stop_idling();
#define WRITE payload[cell % CELLS] = 1 + _pid * PACKETS + sent
#define PUBLISH sequence[cell % CELLS] = cell
#define LOOK asleep = sleep[RECEIVER] != awake
      /* Endpoint::publish_and_notify has no fence between the sequence and the look. */
      if
      :: WRITE; PUBLISH; LOOK
      :: WRITE; d_step { LOOK; swaps_under_way++ }; d_step { PUBLISH; swaps_under_way-- }
      :: !HAS(sequence_release) -> PUBLISH; WRITE; LOOK
      fi;
      if :: asleep && HAS(packet_wake) -> wake(RECEIVER) :: else fi;
      d_step { sent++; cell = 0; asleep = false }
    fi
  od
}

active proctype receiver() {
  WAKEUP_VARIABLES;
  byte got[SENDERS], value;
  bool ready;
#define TEST ready = sequence[(consumed + 1) % CELLS] == consumed + 1
#define READ(cell) value = payload[(cell) % CELLS]
  do
  :: consumed == SENDERS * PACKETS -> break
  :: else ->
    if
    :: TEST; if :: ready -> READ(consumed + 1) :: else fi
    :: !HAS(sequence_acquire) -> READ(consumed + 1); TEST
    fi;
    if
    :: !ready -> idle()
    :: else ->
      /* Nor has Endpoint::consume a fence between making room and looking for watchers. */
      if
      :: STORE_AND_LOOK(consumed++)
      :: !HAS(consumed_release) -> consumed++; READ(consumed); wanted = watched[_pid]
      fi;
      d_step {
        assert(value > 0 && (value - 1) % PACKETS == got[(value - 1) / PACKETS]);
        got[(value - 1) / PACKETS]++;
        value = 0
      };
      TEST;
      if
      :: wanted && !ready && HAS(room_wake) -> wake_own_watchers()
      :: else
      fi;
      atomic { wanted = false; ready = false };
      stop_idling()
    fi
  od
}
