#include "launch/node/rank_records.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "base/compat/memory_file.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace berth::launch {

RankRecords::RankRecords(std::vector<RankSpec> tasks, bool wants_statistics)
    : tasks_(std::move(tasks)),
      file_(compat::open_memory_file("berth-ranks", MFD_ALLOW_SEALING)),
      old_blocked_reports_(tasks_.size()) {
  if (!file_) throw_errno("make the ranks' records");
  const std::vector<RankRecord> blank(tasks_.size(),
                                      {.wants_statistics = static_cast<std::uint8_t>(wants_statistics)});
  write_all(file_.get(), {reinterpret_cast<const char*>(blank.data()), blank.size() * sizeof(RankRecord)},
            "the ranks' records");
  compat::seal_size(file_.get());
}

RankRecord RankRecords::read(std::size_t local_rank) const {
  RankRecord record{};
  if (::pread(file_.get(), &record, sizeof record, static_cast<off_t>(local_rank * sizeof record)) < 0)
    throw_errno("read a rank's record");
  return record;
}

// A rank counts as blocked if it has raised blocked_reports since the baseline in old_blocked_reports_. That
// baseline is renewed when a packet moves, and after each sample in which all ranks were blocked. So an old
// report is never counted twice.
ProgressSample RankRecords::sample() {
  ProgressSample sample;
  std::vector<std::uint64_t> blocked_reports;
  for (std::size_t local = 0; local < tasks_.size(); ++local) {
    const RankRecord record = read(local);
    sample.sent += record.sent + record.remote_sent;
    sample.received += record.received + record.remote_received;
    sample.monitored |= record.attached != 0;
    sample.unfinished |= record.unfinished != 0;
    if (record.attached != 0 && record.blocked_reports > old_blocked_reports_[local])
      sample.waits[tasks_[local].rank] = printable(record.text());
    blocked_reports.push_back(record.blocked_reports);
  }
  const std::uint64_t packets = sample.sent + sample.received;
  const bool moved = std::exchange(last_packets_, packets) != packets;
  const bool all_blocked = !moved && sample.waits.size() == tasks_.size();
  if (moved || all_blocked) old_blocked_reports_ = std::move(blocked_reports);
  if (!all_blocked) sample.waits.clear();
  return sample;
}

// The rank holds a lock on its record, and the kernel names the holder as this PID namespace knows it.
std::optional<pid_t> RankRecords::process_of(std::size_t local_rank) const {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_start = static_cast<off_t>(local_rank * sizeof(RankRecord));
  lock.l_len = sizeof(RankRecord);
  const bool is_held = ::fcntl(file_.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid > 0;
  return is_held ? std::optional(lock.l_pid) : std::nullopt;
}

std::string RankRecords::statistics_of(std::size_t local_rank) const {
  return std::string(read(local_rank).text());
}

}  // namespace berth::launch
