#include "runtime/transport/shm/direct_copy.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <string_view>

#include "runtime/support/memcheck.hpp"

namespace berth::runtime::shm {
namespace {

bool enabled() {
  const char* const setting = std::getenv("BERTH_DIRECT_COPY");
  return setting == nullptr || std::string_view(setting) != "0";
}

// Returns zero under Memcheck, which rules out direct copies in both directions. Memcheck would not see a
// peer's write, and would report the data as uninitialised.
ino_t own_pid_namespace() {
  struct stat identity {};
  return !under_memcheck() && ::stat("/proc/self/ns/pid", &identity) == 0 ? identity.st_ino : 0;
}

}  // namespace

OpenFile name_open_file(int descriptor) {
  struct stat status {};
  ::fstat(descriptor, &status);
  return {descriptor, status.st_dev, status.st_ino};
}

DirectCopy::DirectCopy(const Segment& segment, ProcessId self, pid_t ancestor)
    : segment_(segment),
      pid_namespace_(own_pid_namespace()),
      reachable_(static_cast<std::size_t>(segment.members().back()) + 1, enabled() && pid_namespace_ != 0) {
  segment.mailbox(self).pid = ::getpid();
  segment.mailbox(self).pid_namespace = pid_namespace_;
  // Where Yama restricts ptrace, this lets in the ancestor's descendants, and nobody else.
  if (enabled() && segment.members().size() > 1 && ancestor != 0) ::prctl(PR_SET_PTRACER, ancestor);
}

// The pid of a peer in another PID namespace would here name some other process, or even this one.
bool DirectCopy::may_reach(ProcessId peer) const {
  return reachable_[static_cast<std::size_t>(peer)] && segment_.mailbox(peer).pid_namespace == pid_namespace_;
}

template <class Call>
bool DirectCopy::copy(Call call, ProcessId peer, std::byte* theirs, std::byte* ours, std::size_t length) {
  // One call moves at most 2 GiB.
  for (std::size_t done = 0; done < length;) {
    if (!may_reach(peer)) return false;
    const iovec local{ours + done, length - done};
    const iovec remote{theirs + done, length - done};
    const ssize_t moved = call(segment_.mailbox(peer).pid, &local, 1, &remote, 1, 0);
    if (moved < 0 && errno != EFAULT) reachable_[static_cast<std::size_t>(peer)] = false;
    if (moved <= 0) return false;
    done += static_cast<std::size_t>(moved);
  }
  return true;
}

bool DirectCopy::read(ProcessId peer, std::byte* theirs, std::byte* ours, std::size_t length) {
  return copy(::process_vm_readv, peer, theirs, ours, length);
}

bool DirectCopy::write(ProcessId peer, std::byte* theirs, std::byte* ours, std::size_t length) {
  return copy(::process_vm_writev, peer, theirs, ours, length);
}

// /proc may be that of another PID namespace, and then shows some other process's file.
Descriptor DirectCopy::open(ProcessId peer, const OpenFile& file) const {
  if (!may_reach(peer)) return {};
  const std::string path =
      "/proc/" + std::to_string(segment_.mailbox(peer).pid) + "/fd/" + std::to_string(file.descriptor);
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || status.st_dev != file.device || status.st_ino != file.inode)
    return {};
  return Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC));
}

}  // namespace berth::runtime::shm
