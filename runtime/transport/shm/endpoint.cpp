#include "runtime/transport/shm/endpoint.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace berth::shm {
namespace {
// Start-up traffic and the odd collective stay below this, and leave the lanes to regular partners.
constexpr std::uint32_t packets_before_lane = 64;
}  // namespace

Endpoint::Endpoint(const Segment& segment, ProcessId self)
    : segment_(segment), self_(self), own_(segment.mailbox(self)), readers_{Reader(RingView(own_.inbox))} {
  routes_.resize(static_cast<std::size_t>(segment.members().back()) + 1);
  for (const ProcessId member : segment.members()) {
    Route& route = route_to(member);
    route.mailbox = &segment.mailbox_for_sending(member);
    route.throttled = &route.mailbox->throttled[segment.place_of(self)];
  }
  processes_on_cpu();
}

[[gnu::noinline]] Slot Endpoint::claim_slowly(Route& route, std::size_t length) {
  if (!route.has_lane) open_lane(route);
  if (!route.has_lane) {
    const Slot slot = claim_in_inbox(*route.mailbox, length);
    if (slot.cell != nullptr && route.sent_to_inbox <= packets_before_lane) ++route.sent_to_inbox;
    return slot;
  }
  const Slot slot = route.lane.claim(length);
  return slot.cell == nullptr && ask_to_be_woken(*route.mailbox) ? route.lane.claim(length) : slot;
}

Slot Endpoint::claim_in_inbox(Mailbox& mailbox, std::size_t length) {
  const RingView inbox(mailbox.inbox);
  const Slot slot = claim_shared(inbox, length);
  return slot.cell == nullptr && ask_to_be_woken(mailbox) ? claim_shared(inbox, length) : slot;
}

// The receiver reads a lane only after the notice, which follows all earlier packets through the inbox.
void Endpoint::open_lane(Route& route) {
  if (route.sent_to_inbox == packets_before_lane) {
    ++route.sent_to_inbox;
    const std::uint32_t number = route.mailbox->lanes_taken.fetch_add(1, std::memory_order_relaxed);
    if (number < lanes_per_process) route.lane_number = static_cast<int>(number);
  }
  if (route.lane_number < 0) return;
  const Slot notice = claim_in_inbox(*route.mailbox, 0);
  if (notice.cell == nullptr) return;
  deliver(notice, *route.mailbox, lane_opened, {.tag = route.lane_number}, 0);
  route.lane = SoleWriter(RingView(route.mailbox->lanes[static_cast<std::size_t>(route.lane_number)]));
  route.has_lane = true;
}

[[gnu::noinline]] void Endpoint::read_lane(Packet notice) {
  Reader& reader = readers_[open_rings_++];
  reader = Reader(RingView(own_.lanes[static_cast<std::size_t>(notice.label.tag)]));
  route_to(notice.sender).incoming_lane = &reader;
}

// True if this process is about to sleep. It must then try again, since the change may have come meanwhile.
[[gnu::noinline]] bool Endpoint::ask_to_be_woken(Mailbox& watched) {
  Sleep state = own_.sleep.load(std::memory_order_relaxed);
  if (state == Sleep::awake) return false;
  own_.sleep.compare_exchange_strong(state, Sleep::until_packet_or_change);
  watched.watched.exchange(true);
  return true;
}

[[gnu::noinline]] void Endpoint::wake_watchers(Mailbox& watched) {
  watched.watched.exchange(false);
  for (const ProcessId member : segment_.members()) {
    Mailbox& mailbox = *route_to(member).mailbox;
    if (mailbox.sleep.load() == Sleep::until_packet_or_change) wake(mailbox);
  }
}

[[gnu::noinline]] void Endpoint::wake(Mailbox& mailbox) {
  if (mailbox.sleep.exchange(Sleep::awake) != Sleep::awake)
    ::syscall(SYS_futex, &mailbox.sleep, FUTEX_WAKE, 1);
}

int Endpoint::processes_on_cpu() {
  auto& counts = segment_.commons().processes_on_cpu;
  auto* const here = &counts[static_cast<std::size_t>(::sched_getcpu()) % counts.size()];
  if (here != on_this_cpu_) {
    if (on_this_cpu_ != nullptr) on_this_cpu_->fetch_sub(1, std::memory_order_relaxed);
    here->fetch_add(1, std::memory_order_relaxed);
    on_this_cpu_ = here;
  }
  return here->load(std::memory_order_relaxed);
}

void Endpoint::announce_sleep() { own_.sleep.exchange(Sleep::until_packet); }

// A signal, or a wake-up that was meant for an earlier sleep, must not cut the time short: the caller counts
// on it to outlast a sender that missed the announcement.
bool Endpoint::sleep(std::chrono::microseconds longest) {
  const auto end = (std::chrono::steady_clock::now() + longest).time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
  const timespec limit{seconds.count(), std::chrono::nanoseconds(end - seconds).count()};
  for (Sleep state = own_.sleep.load(); state != Sleep::awake; state = own_.sleep.load()) {
    if (::syscall(SYS_futex, &own_.sleep, FUTEX_WAIT_BITSET, state, &limit, nullptr,
                  FUTEX_BITSET_MATCH_ANY) != 0 &&
        errno == ETIMEDOUT) {
      return false;
    }
  }
  return true;
}

void Endpoint::cancel_sleep() { own_.sleep.store(Sleep::awake, std::memory_order_relaxed); }

}  // namespace berth::shm
