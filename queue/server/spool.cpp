#include "queue/server/spool.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "base/error.hpp"
#include "base/message.hpp"
#include "base/users.hpp"
#include "queue/engines/embedded/records.hpp"

namespace berth {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResourceUse, cpu_time, memory, virtual_memory)
}  // namespace berth

namespace berth::embedded {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobOutcome, began, exit_status, comment, cpu_time, time,
                                                memory, virtual_memory, must_rerun)

namespace {
namespace fs = std::filesystem;

fs::path control_file(const Home& home, JobKey job) { return home.spool(job) / "control"; }
fs::path use_file(const Home& home, JobKey job) { return home.spool(job) / "use"; }
fs::path reason_file(const Home& home, JobKey job) { return home.spool(job) / "reason"; }
fs::path outcome_file(const Home& home, JobKey job) { return home.spool(job) / "ending"; }

// A shepherd of the shared queue reaches files as the job's user, and the spool belongs to its real user.
ScopedFsIds as_queue_user() { return {::getuid(), ::getgid()}; }

}  // namespace

fs::path script_file(const Home& home, JobKey job) { return home.spool(job) / "script"; }
fs::path grant_directory(const Home& home, JobKey job) { return home.spool(job) / "grants"; }

Fd reset_spool(const Home& home, JobKey job) {
  for (const auto file : {outcome_file, use_file, reason_file, control_file}) fs::remove(file(home, job));
  if (::mkfifo(control_file(home, job).c_str(), 0600) != 0)
    throw_errno("make " + control_file(home, job).string());
  // The FIFO is opened for reading and writing. It then keeps what is written before the shepherd reads, and
  // never reports an end of file.
  return open_file(control_file(home, job), O_RDWR | O_NONBLOCK);
}

void tell_shepherd(const Home& home, JobKey job, ShepherdRequest request) {
  const Fd control(::open(control_file(home, job).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  if (!control && (errno == ENXIO || errno == ENOENT)) return;
  if (!control || (::write(control.get(), &request, sizeof request) < 0 && errno != EPIPE))
    throw_errno("reach the job's shepherd");
}

void leave_reason(const Home& home, JobKey job, const std::string& reason) {
  write_file(reason_file(home, job), reason);
}

std::optional<std::string> read_reason(const Home& home, JobKey job) {
  const ScopedFsIds rights = as_queue_user();
  if (!fs::exists(reason_file(home, job))) return std::nullopt;
  return read_file(reason_file(home, job));
}

void write_use(const Home& home, JobKey job, const ResourceUse& use) {
  const ScopedFsIds rights = as_queue_user();
  write_file(use_file(home, job), encode(use));
}

ResourceUse read_use(const Home& home, JobKey job) {
  ResourceUse use;
  if (fs::exists(use_file(home, job)))
    reporting_faults("queue", [&] { use = decode(read_file(use_file(home, job))).get<ResourceUse>(); });
  return use;
}

void note_use(Job& job, const ResourceUse& use) {
  job.cpu_time = use.cpu_time;
  job.memory = use.memory;
  job.virtual_memory = use.virtual_memory;
}

void write_outcome(const Home& home, JobKey job, const JobOutcome& outcome) {
  const ScopedFsIds rights = as_queue_user();
  for (;; std::this_thread::sleep_for(Seconds(1))) {
    try {
      return write_file(outcome_file(home, job), encode(outcome));
    } catch (const DiskFull&) {
      continue;
    }
  }
}

std::optional<JobOutcome> read_outcome(const Home& home, JobKey job) {
  std::optional<JobOutcome> outcome;
  if (fs::exists(outcome_file(home, job))) {
    reporting_faults("queue",
                     [&] { outcome = decode(read_file(outcome_file(home, job))).get<JobOutcome>(); });
  }
  return outcome;
}

void flush_outcome(const Home& home, JobKey job) {
  const ScopedFsIds rights = as_queue_user();
  for (const fs::path& path : {outcome_file(home, job), home.spool(job), home.spools(), home.root})
    flush_to_disk(path);
}

}  // namespace berth::embedded
