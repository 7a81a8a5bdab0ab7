#include "runtime/mpi/collectives/schedule/schedule.hpp"

#include <algorithm>

#include "runtime/mpi/core/status.hpp"

namespace berth::mpi {

void Schedule::send(const Data& data, int to, const Comm& comm) {
  if (to != MPI_PROC_NULL) give({Step::send, data, {}, on_channel(comm.to(to, tag_), channel_)});
}

void Schedule::receive(const Data& data, int from, const Comm& comm) {
  if (from != MPI_PROC_NULL) give({Step::receive, data, {}, on_channel(comm.from(from, tag_), channel_)});
}

void Schedule::wait() { give({Step::wait}); }
void Schedule::copy(const Data& from, const Data& to) { give({Step::copy, from, to}); }
void Schedule::combine(const Data& left, const Data& right) { give({Step::combine, left, right}); }

void Schedule::note_fault(const Failure& failure) {
  if (!fault_) fault_.emplace(failure.code, failure.what(), comm_);
}

void Schedule::raise_fault() const {
  if (fault_) throw Failure(*fault_);
}

void Schedule::give(const Step& step) {
  if (!deferred_) return take(step);
  noted_.push_back(step);
  for (const Datatype* const type : {step.first.type, step.second.type}) {
    if (type != nullptr && (types_.empty() || types_.back() != type)) types_.emplace_back(type);
  }
}

void Schedule::take(const Step& step) {
  Messenger& messenger = world().messenger;
  switch (step.action) {
    case Step::send:
      if (!messenger.try_send_now(step.first, step.envelope)) messenger.start_send(add_transfer(step));
      break;
    case Step::receive: messenger.start_receive(add_transfer(step)); break;
    case Step::wait:
      for (const Transfer& transfer : transfers_) messenger.wait(transfer);
      for (const Transfer& transfer : more_transfers_) messenger.wait(transfer);
      forget_transfers();
      break;
    case Step::copy:
      if (step.first.size() > step.second.size())
        return note_fault({MPI_ERR_TRUNCATE, "this rank's own part is larger than the room for it"});
      step.first.copy_to(step.second);
      break;
    case Step::combine: (*combiner_)(step.first, step.second); break;
  }
}

Transfer& Schedule::add_transfer(const Step& step) {
  return transfers_.size() < decltype(transfers_)::static_capacity
             ? transfers_.emplace_back(step.first, step.envelope)
             : more_transfers_.emplace_front(step.first, step.envelope);
}

const Transfer* Schedule::first_unfinished() const {
  for (const Transfer& transfer : transfers_) {
    if (!transfer.finished()) return &transfer;
  }
  const auto found = std::ranges::find_if_not(more_transfers_, &Transfer::finished);
  return found == more_transfers_.end() ? nullptr : &*found;
}

void Schedule::forget_transfers() {
  const auto check = [this](const Transfer& transfer) {
    if (transfer.truncated()) note_fault(truncation(transfer, comm_));
  };
  std::ranges::for_each(transfers_, check);
  std::ranges::for_each(more_transfers_, check);
  transfers_.clear();
  more_transfers_.clear();
}

bool LaterSchedule::advance() {
  const std::size_t first = next_step_;
  for (; next_step_ < noted_.size(); ++next_step_) {
    const Step& step = noted_[next_step_];
    if (step.action == Step::wait && first_unfinished() != nullptr) return next_step_ > first;
    step.action == Step::wait ? forget_transfers() : take(step);
  }
  unlink();
  return true;
}

std::string LaterSchedule::awaited() const {
  const Transfer* const transfer = first_unfinished();
  return (transfer != nullptr ? describe_wait(*transfer) : "others") + " in a nonblocking collective";
}

void LaterSchedule::report(MPI_Status* status) {
  Activity::report(status);
  raise_fault();
}

MPI_Request start(std::unique_ptr<LaterSchedule> schedule) {
  LaterSchedule& started = *schedule;
  started.wait();
  const MPI_Request request = request_for(std::move(schedule));
  world().messenger.start_task(started);
  started.advance();
  return request;
}

}  // namespace berth::mpi
