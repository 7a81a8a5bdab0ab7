/* A model of transport/shm for spin: senders fill a ring, a receiver empties it, and all may sleep.
 * It must never stop early, and every packet must arrive whole, once and in order.
 *
 * Two accesses of one process may swap unless the code has a barrier between them. A sleep's time limit counts
 * only in the first sleep, and only as long enough for a swap that is under way to end. So the later limits
 * cannot hide a lost wake-up. -DWITHOUT=part leaves a part out, which must make the check fail. */
#define sequence_release 1
#define sequence_acquire 2
#define consumed_release 3
#define packet_wake 4
#define room_wake 5
#define first_sleep_limit 6
#define atomic_claim 7
#ifndef WITHOUT
#define WITHOUT 0
#endif
#define HAS(part) (WITHOUT != part)

/* One sender makes it a fastbox. */
#ifndef SENDERS
#define SENDERS 2
#endif
#define PACKETS (4 / SENDERS)
#define CELLS 2
#define RECEIVER SENDERS

#define awake 0
#define until_packet 1
#define until_change 2

byte sequence[CELLS], payload[CELLS], claimed, consumed;
byte sleep[SENDERS + 1];
bool in_futex[SENDERS + 1], watched;
byte swaps_under_way;

inline wake(who) {
  atomic { seen = sleep[who]; sleep[who] = awake };
  if :: seen != awake -> in_futex[who] = false :: else fi;
  seen = 0
}

/* WaitPolicy::pause, once spinning and yielding are over. The caller then looks for work again. */
inline idle(me) {
  if
  :: !announced -> d_step { sleep[me] = until_packet; announced = true; first_sleep = true }
  :: else ->
    /* Wakeup::sleep */
    do
    :: atomic { sleep[me] == awake -> announced = false; break }
    :: atomic { sleep[me] != awake -> in_futex[me] = true };
      if
      :: !in_futex[me]
      :: atomic { HAS(first_sleep_limit) && first_sleep && swaps_under_way == 0 -> in_futex[me] = false; break }
      fi
    od;
    first_sleep = false
  fi
}

inline stop_idling(me) {
  d_step { if :: announced -> sleep[me] = awake :: else fi; announced = false; first_sleep = false }
}

/* claim_shared. `cell` stays 0 if the ring is full. */
inline claim() {
  seen = consumed;
  if
  :: HAS(atomic_claim) -> d_step { if :: claimed - seen < CELLS -> claimed++; cell = claimed :: else fi; seen = 0 }
  :: else -> if :: claimed - seen < CELLS -> cell = claimed + 1; claimed = cell :: else fi
  fi
}

active [SENDERS] proctype sender() {
  byte sent, cell, seen;
  bool announced, first_sleep, asleep;
  do
  :: sent == PACKETS -> break
  :: else ->
    claim();
    if
    :: cell == 0 && sleep[_pid] != awake ->
      d_step { if :: sleep[_pid] == until_packet -> sleep[_pid] = until_change :: else fi };
      watched = true;
      claim()
    :: else
    fi;
    if
    :: cell == 0 -> idle(_pid)
    :: else ->
      stop_idling(_pid);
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
  byte got[SENDERS], value, seen, other;
  bool announced, first_sleep, ready, wanted;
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
    :: !ready -> idle(RECEIVER)
    :: else ->
      /* Nor has Endpoint::consume a fence between making room and looking for watchers. */
      if
      :: consumed++; wanted = watched
      :: d_step { wanted = watched; swaps_under_way++ }; d_step { consumed++; swaps_under_way-- }
      :: !HAS(consumed_release) -> consumed++; READ(consumed); wanted = watched
      fi;
      d_step {
        assert(value > 0 && (value - 1) % PACKETS == got[(value - 1) / PACKETS]);
        got[(value - 1) / PACKETS]++;
        value = 0
      };
      TEST;
      if
      :: wanted && !ready && HAS(room_wake) ->
        watched = false;
        for (other : 0 .. SENDERS - 1) { if :: sleep[other] == until_change -> wake(other) :: else fi }
      :: else
      fi;
      atomic { wanted = false; ready = false; other = 0 };
      stop_idling(RECEIVER)
    fi
  od
}
