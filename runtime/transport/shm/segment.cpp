#include "runtime/transport/shm/segment.hpp"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/whole_number.hpp"
#include "runtime/support/memcheck.hpp"

namespace berth::runtime::shm {
namespace {

// The affinity mask is not used, because every job whose ranks are bound to cores would seem oversubscribed.
int usable_cpus() {
  const char* const stated = std::getenv("BERTH_CPUS");
  if (stated == nullptr) return ::get_nprocs();
  if (const auto cpus = whole_number_in(stated, 1)) return *cpus;
  throw std::runtime_error("BERTH_CPUS is not a number of CPUs");
}

std::size_t slots_size(std::size_t members) {
  return (sizeof(CollectiveSlot) * slots_per_process * members + page - 1) / page * page;
}

std::size_t segment_size(std::size_t members) {
  if (members > max_processes) {
    throw std::runtime_error("the job is past the limit of " + std::to_string(max_processes) +
                             " ranks on a machine");
  }
  return sizeof(SegmentHeader) + slots_size(members) + sizeof(Mailbox) * members;
}

std::optional<SharedMemory> view_for_memcheck(const SharedMemory& memory, std::size_t members) {
  if (!under_memcheck()) return std::nullopt;
  return std::make_optional<SharedMemory>(segment_size(members),
                                          Descriptor(::fcntl(memory.descriptor(), F_DUPFD_CLOEXEC, 0)));
}

}  // namespace

Segment::Segment(std::vector<ProcessId> members)
    : members_(std::move(members)),
      memory_(segment_size(members_.size())),
      sending_view_(view_for_memcheck(memory_, members_.size())) {
  header().cpus = usable_cpus();
}

Segment::Segment(std::vector<ProcessId> members, Descriptor descriptor)
    : members_(std::move(members)),
      memory_(segment_size(members_.size()), std::move(descriptor)),
      sending_view_(view_for_memcheck(memory_, members_.size())) {
  memory_.close_descriptor();
}

std::size_t Segment::local_rank_of(ProcessId member) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(members_, member) - members_.begin());
}

// The slots of one number lie together, so that a collective region usually spans few pages.
CollectiveSlot& Segment::slot(ProcessId member, std::size_t number) const {
  return reinterpret_cast<CollectiveSlot*>(
      memory_.data() + sizeof(SegmentHeader))[number * members_.size() + local_rank_of(member)];
}

Mailbox& Segment::mailbox(ProcessId member) const { return mailbox_in(memory_, member); }

Mailbox& Segment::mailbox_for_sending(ProcessId member) const {
  return mailbox_in(sending_view_ ? *sending_view_ : memory_, member);
}

// The policy belongs to the shared memory, and so holds for the page faults of all processes. A container may
// forbid the call, which costs only speed.
void Segment::place_mailbox_here(ProcessId member) const {
  std::bitset<1024> nodes;
  unsigned node = 0;
  if (::syscall(SYS_getcpu, nullptr, &node, nullptr) != 0 || node >= nodes.size()) return;
  nodes[node] = true;
  ::syscall(SYS_mbind, &mailbox(member), sizeof(Mailbox), MPOL_PREFERRED, &nodes, nodes.size() + 1, 0);
}

Mailbox& Segment::mailbox_in(const SharedMemory& mapping, ProcessId member) const {
  return reinterpret_cast<Mailbox*>(mapping.data() + sizeof(SegmentHeader) +
                                    slots_size(members_.size()))[local_rank_of(member)];
}

}  // namespace berth::runtime::shm
