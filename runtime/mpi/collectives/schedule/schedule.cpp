#include "runtime/mpi/collectives/schedule/schedule.hpp"

#include <algorithm>

#include "runtime/mpi/core/status.hpp"

namespace berth::runtime::mpi {

void Schedule::send(const Data& data, int to, const Comm& comm) {
  if (to != MPI_PROC_NULL) add({Entry::send, data, {}, with_offset(comm.to(to, tag_), offset_)});
}

void Schedule::receive(const Data& data, int from, const Comm& comm) {
  if (from != MPI_PROC_NULL) add({Entry::receive, data, {}, with_offset(comm.from(from, tag_), offset_)});
}

void Schedule::receive(const Data& data, Envelope source) {
  source.header.tag = tag_;
  add({Entry::receive, data, {}, with_offset(source, offset_)});
}

void Schedule::call(std::function<void()> step) {
  if (!records_entries()) return step();
  add({Entry::call, {.count = steps_.size()}});
  steps_.push_back(std::move(step));
}

const Data& Schedule::keep(const Data& data) {
  if (records_entries() && data.type != nullptr && (types_.empty() || types_.back() != data.type))
    types_.emplace_back(data.type);
  return data;
}

void Schedule::wait() { add({Entry::wait}); }
void Schedule::copy(const Data& from, const Data& to) { add({Entry::copy, from, to}); }
void Schedule::combine(const Data& left, const Data& right) { add({Entry::combine, left, right}); }

void Schedule::note_failure(const Failure& failure) {
  if (!failure_) failure_.emplace(failure.code, failure.what(), comm_);
}

void Schedule::throw_any_failure() const {
  if (failure_) throw Failure(*failure_);
}

void Schedule::add(const Entry& entry) {
  if (!records_entries()) return execute(entry);
  // Most schedules are this short, and so need only one allocation.
  recorded_.reserve(8);
  recorded_.push_back(entry);
  keep(entry.first);
  keep(entry.second);
}

void Schedule::execute(const Entry& entry) {
  Protocol& protocol = world().protocol;
  switch (entry.action) {
    case Entry::send:
      if (!protocol.try_send_eager(entry.first, entry.envelope)) protocol.start_send(add_transfer(entry));
      break;
    case Entry::receive: protocol.start_receive(add_transfer(entry)); break;
    case Entry::wait:
      for (Transfer& transfer : transfers_) world().progress.wait_with_fast_receive(transfer);
      for (const Transfer& transfer : more_transfers_) world().progress.wait(transfer);
      retire_transfers();
      break;
    case Entry::copy:
      if (entry.first.size() > entry.second.size())
        return note_failure({MPI_ERR_TRUNCATE, "this rank's own part is larger than the room for it"});
      entry.first.copy_to(entry.second);
      break;
    case Entry::combine: (*combiner_)(entry.first, entry.second); break;
    case Entry::call:
      is_in_step_ = true;
      steps_[entry.first.count]();
      is_in_step_ = false;
      break;
  }
}

Transfer& Schedule::add_transfer(const Entry& entry) {
  return transfers_.size() < decltype(transfers_)::static_capacity
             ? transfers_.emplace_back(entry.first, entry.envelope)
             : more_transfers_.emplace_front(entry.first, entry.envelope);
}

const Transfer* Schedule::first_unfinished() const {
  for (const Transfer& transfer : transfers_) {
    if (!transfer.finished()) return &transfer;
  }
  const auto found = std::ranges::find_if_not(more_transfers_, &Transfer::finished);
  return found == more_transfers_.end() ? nullptr : &*found;
}

void Schedule::retire_transfers() {
  const auto check = [this](const Transfer& transfer) {
    if (transfer.truncated()) note_failure(truncation(transfer, comm_));
  };
  std::ranges::for_each(transfers_, check);
  std::ranges::for_each(more_transfers_, check);
  transfers_.clear();
  more_transfers_.clear();
}

void NonblockingSchedule::start() {
  if (recorded_.empty() || recorded_.back().action != Entry::wait) wait();
  next_entry_ = 0;
  forget_failure();
  world().progress.start_task(*this);
  advance();
}

bool NonblockingSchedule::advance() {
  const std::size_t first = next_entry_;
  for (; next_entry_ < recorded_.size(); ++next_entry_) {
    const Entry& entry = recorded_[next_entry_];
    if (entry.action == Entry::wait && first_unfinished() != nullptr) return next_entry_ > first;
    entry.action == Entry::wait ? retire_transfers() : execute(entry);
  }
  unlink();
  return true;
}

std::string NonblockingSchedule::awaited() const {
  const Transfer* const transfer = first_unfinished();
  return (transfer != nullptr ? describe_wait(*transfer) : "others") + " in a nonblocking collective";
}

void NonblockingSchedule::report(Status* status) {
  CompoundOperation::report(status);
  throw_any_failure();
}

MPI_Request start(std::unique_ptr<NonblockingSchedule> schedule) {
  NonblockingSchedule& started = *schedule;
  const MPI_Request request = request_for(std::move(schedule));
  started.start();
  return request;
}

}  // namespace berth::runtime::mpi
