#pragma once

#include <boost/container/static_vector.hpp>
#include <forward_list>
#include <optional>
#include <vector>

#include "runtime/mpi/collectives/schedule/combiner.hpp"

namespace berth::mpi {

// The steps of one collective on one rank. An algorithm is written once, against this class, which takes each
// step as it is given. A LaterSchedule notes them, and takes them in the background.
class Schedule {
 public:
  // For the communicator's next collective.
  explicit Schedule(Comm& comm)
      : comm_(comm.handle),
        channel_(Channel::collective),
        tag_(static_cast<int>(comm.collectives++ << 1 >> 1)) {}
  // For one that only some of its ranks take part in.
  Schedule(const Comm& comm, int tag) : comm_(comm.handle), channel_(Channel::tagged_collective), tag_(tag) {}
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  ~Schedule() = default;

  // `comm` is the collective's, or a part of it.
  void send(const Data& data, int to, const Comm& comm);
  void receive(const Data& data, int from, const Comm& comm);
  // Later steps start when the messages so far are complete.
  void wait();
  void copy(const Data& from, const Data& to);
  // right = left OP right, by the operation that use() has named.
  void combine(const Data& left, const Data& right);

  void use(const Op& op, MPI_Datatype type) { combiner_.emplace(op, type); }
  const Combiner& combiner() const { return *combiner_; }
  // It lasts as long as the schedule.
  Data scratch(std::size_t count, const Datatype& type) { return scratch_.emplace_front(count, type).data(); }

  // Whether the algorithm may act and wait by itself, in place of giving steps.
  bool is_direct() const { return !deferred_ && channel_ == Channel::collective; }
  // The collective goes on, so that no other rank hangs. The first fault is raised at its end.
  void note_fault(const Failure& failure);
  // Waits, and raises any fault.
  void finish() {
    if (!transfers_.empty()) wait();
    if (fault_) raise_fault();
  }

 protected:
  struct Step {
    enum Action : std::uint8_t { send, receive, wait, copy, combine } action;
    Data first{};
    Data second{};
    Envelope envelope{};
  };

  void take(const Step& step);
  const Transfer* first_unfinished() const;
  void forget_transfers();
  void raise_fault() const;

  bool deferred_ = false;
  std::vector<Step> noted_;
  // The program may free them meanwhile.
  std::vector<TypeRef> types_;

 private:
  void give(const Step& step);
  Transfer& add_transfer(const Step& step);

  MPI_Comm comm_;
  Channel channel_;
  int tag_;
  boost::container::static_vector<Transfer, 16> transfers_;
  std::forward_list<Transfer> more_transfers_;
  std::forward_list<Scratch> scratch_;
  std::optional<Combiner> combiner_;
  std::optional<Failure> fault_;
};

class LaterSchedule final : public Schedule, public Activity, public Task {
 public:
  explicit LaterSchedule(Comm& comm) : Schedule(comm) { deferred_ = true; }

  bool advance() override;
  bool finished() const override { return !is_linked(); }
  std::string awaited() const override;
  void report(MPI_Status* status) override;

 private:
  std::size_t next_step_ = 0;
};

MPI_Request start(std::unique_ptr<LaterSchedule> schedule);

}  // namespace berth::mpi
