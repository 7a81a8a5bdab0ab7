/* The part of the two models that stands for transport/shm/wakeup.hpp and the WaitPolicy.
 *
 * Two accesses of one process may swap unless the code has a barrier between them. A sleep's time limit counts
 * only in the first sleep, and only as long enough for a swap that is under way to end. So the later limits
 * cannot hide a lost wake-up. -DWITHOUT=part leaves a part out, which must make the check fail.
 *
 * A model defines PROCESSES and its own parts. Each process has the variables of WAKEUP_VARIABLES. */
#define first_sleep_limit 100
#ifndef WITHOUT
#define WITHOUT 0
#endif
#define HAS(part) (WITHOUT != part)

#define awake 0
#define until_packet 1
#define until_change 2

#define WAKEUP_VARIABLES byte seen, other, to_wake; bool announced, first_sleep, wanted

byte sleep[PROCESSES], watchers[PROCESSES];
bool in_futex[PROCESSES], watched[PROCESSES];
byte swaps_under_way;

inline wake(who) {
  atomic { seen = sleep[who]; sleep[who] = awake };
  d_step { if :: seen != awake -> in_futex[who] = false :: else fi; seen = 0 }
}

inline start_watching(owner) {
  d_step { if :: sleep[_pid] == until_packet -> sleep[_pid] = until_change :: else fi };
  watchers[owner] = watchers[owner] | (1 << _pid);
  watched[owner] = true
}

inline wake_own_watchers() {
  watched[_pid] = false;
  d_step { to_wake = watchers[_pid]; watchers[_pid] = 0 };
  do
  :: to_wake == 0 -> break
  :: d_step { to_wake != 0 -> other = ((to_wake & 1) -> 0 : ((to_wake & 2) -> 1 : 2)); to_wake = to_wake & (to_wake - 1) };
    if :: sleep[other] == until_change -> wake(other) :: else fi;
    other = 0
  od;
  skip
}

/* There is no fence between the store and the look for watchers, whose result is `wanted`. */
#define STORE_AND_LOOK(store) \
  if \
  :: store; wanted = watched[_pid] \
  :: d_step { wanted = watched[_pid]; swaps_under_way++ }; d_step { store; swaps_under_way-- } \
  fi

/* WaitPolicy::pause, once spinning and yielding are over. The caller then looks for work again. */
inline idle() {
  if
  :: !announced -> d_step { sleep[_pid] = until_packet; announced = true; first_sleep = true }
  :: else ->
    /* Wakeup::sleep */
    do
    :: atomic { sleep[_pid] == awake -> announced = false; break }
    :: atomic { sleep[_pid] != awake -> in_futex[_pid] = true };
      if
      :: !in_futex[_pid]
      :: atomic { HAS(first_sleep_limit) && first_sleep && swaps_under_way == 0 -> in_futex[_pid] = false; break }
      fi
    od;
    first_sleep = false
  fi
}

inline stop_idling() {
  d_step { if :: announced -> sleep[_pid] = awake :: else fi; announced = false; first_sleep = false }
}
