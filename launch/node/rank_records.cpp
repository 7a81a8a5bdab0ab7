#include "launch/node/rank_records.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "base/text.hpp"

namespace berth::launch {

// As runtime/bootstrap/watch.hpp has it.
struct RankRecords::Record {
  std::uint64_t sent;
  std::uint64_t received;
  std::uint64_t pulses;
  std::uint8_t unfinished;
  std::uint8_t attached;
  std::uint8_t wants_statistics;
  std::array<char, 997> text;

  std::string_view words() const { return {text.data(), ::strnlen(text.data(), text.size())}; }
};

RankRecords::RankRecords(std::vector<RankSpec> tasks, bool wants_statistics)
    : tasks_(std::move(tasks)),
      file_(::memfd_create("berth-ranks", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
      old_pulses_(tasks_.size()) {
  static_assert(sizeof(Record) == 1024);
  if (!file_) throw_errno("make the ranks' records");
  const std::vector<Record> blank(tasks_.size(),
                                  {.wants_statistics = static_cast<std::uint8_t>(wants_statistics)});
  write_all(file_.get(), {reinterpret_cast<const char*>(blank.data()), blank.size() * sizeof(Record)},
            "the ranks' records");
  ::fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
}

RankRecords::Record RankRecords::read(std::size_t local_rank) const {
  Record record{};
  if (::pread(file_.get(), &record, sizeof record, static_cast<off_t>(local_rank * sizeof record)) < 0)
    throw_errno("read a rank's record");
  return record;
}

ProgressSample RankRecords::sample() {
  ProgressSample sample;
  std::vector<std::uint64_t> pulses;
  for (std::size_t local = 0; local < tasks_.size(); ++local) {
    const Record record = read(local);
    sample.sent += record.sent;
    sample.received += record.received;
    sample.monitored |= record.attached != 0;
    sample.unfinished |= record.unfinished != 0;
    if (record.attached != 0 && record.pulses > old_pulses_[local])
      sample.waits[tasks_[local].rank] = printable(record.words());
    pulses.push_back(record.pulses);
  }
  const std::uint64_t packets = sample.sent + sample.received;
  const bool moved = std::exchange(last_packets_, packets) != packets;
  const bool all_blocked = !moved && sample.waits.size() == tasks_.size();
  if (moved || all_blocked) old_pulses_ = std::move(pulses);
  if (!all_blocked) sample.waits.clear();
  return sample;
}

Counters RankRecords::statistics_of(std::size_t local_rank) const {
  const Record record = read(local_rank);
  Counters counters;
  for (const std::string_view word : words(record.words())) {
    const auto [name, value] = split_assignment(word);
    if (const auto number = parse_integer(value.value_or(""))) counters.emplace(name, *number);
  }
  return counters;
}

}  // namespace berth::launch
