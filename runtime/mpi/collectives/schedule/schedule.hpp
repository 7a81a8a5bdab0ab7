#pragma once

#include <boost/container/static_vector.hpp>
#include <forward_list>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/mpi/collectives/schedule/combiner.hpp"

namespace berth::runtime::mpi {

// The sends, receives and local work of one collective on one rank. An algorithm is written once, as calls to
// this class, and serves both the blocking and the nonblocking form. A plain Schedule executes each entry at
// once. A NonblockingSchedule records them, and executes them later. So an algorithm must not look at data
// itself unless allows_shared_memory() is true, or in a step that it has given to call().
class Schedule {
 public:
  // Starts the communicator's next blocking collective.
  explicit Schedule(Comm& comm) : Schedule(comm.handle, ContextOffset::collective, comm.collectives++) {}
  // Starts a collective that only some of the ranks take part in, under the program's tag.
  Schedule(const Comm& comm, int tag)
      : comm_(comm.handle), offset_(ContextOffset::tagged_collective), tag_(tag) {}
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  ~Schedule() = default;

  // `comm` is the collective's communicator, or a part of it that has the same context ids.
  void send(const Data& data, int to, const Comm& comm);
  void receive(const Data& data, int from, const Comm& comm);
  // `source` is what Comm::from() has given for any tag.
  void receive(const Data& data, Envelope source);
  // Later entries start only when the messages so far are complete.
  void wait();
  void copy(const Data& from, const Data& to);
  // Computes right = left OP right, with the operation that set_operation() has named.
  void combine(const Data& left, const Data& right);
  // Calls `step` when its turn comes. The step may add any entry but a wait, and those are executed at once.
  void call(std::function<void()> step);
  // Keeps the datatype of data that only such a step uses.
  const Data& keep(const Data& data);

  void set_operation(const Op& op, MPI_Datatype type) { combiner_.emplace(op, type); }
  const Combiner& combiner() const { return *combiner_; }
  // Returns a temporary buffer that lasts as long as the schedule.
  Data scratch(std::size_t count, const Datatype& type) { return scratch_.emplace_front(count, type).data(); }

  // Whether the collective blocks, and all ranks take part in it. Only then can it use a collective region.
  bool allows_shared_memory() const { return offset_ == ContextOffset::collective; }
  // The collective goes on after a failure, so that no other rank hangs. The first one is thrown at its end.
  void note_failure(const Failure& failure);
  // Waits for the last messages, and throws any failure.
  void finish() {
    if (!transfers_.empty()) wait();
    if (failure_) throw_any_failure();
  }

 protected:
  // The shifts keep the tag from becoming negative.
  Schedule(MPI_Comm comm, ContextOffset offset, std::uint32_t number)
      : comm_(comm), offset_(offset), tag_(static_cast<int>(number << 1 >> 1)) {}

  struct Entry {
    enum Action : std::uint8_t { send, receive, wait, copy, combine, call } action;
    Data first{};
    Data second{};
    Envelope envelope{};
  };

  void execute(const Entry& entry);
  const Transfer* first_unfinished() const;
  void retire_transfers();
  void throw_any_failure() const;
  void forget_failure() { failure_.reset(); }

  std::vector<Entry> recorded_;
  // These keep the recorded entries' datatypes alive, since the program may free them meanwhile.
  std::vector<TypeRef> types_;

 private:
  bool records_entries() const { return offset_ == ContextOffset::nonblocking_collective && !is_in_step_; }
  void add(const Entry& entry);
  Transfer& add_transfer(const Entry& entry);

  MPI_Comm comm_;
  ContextOffset offset_;
  int tag_;
  // The messages since the last wait. The first 16 need no allocation.
  boost::container::static_vector<Transfer, 16> transfers_;
  std::forward_list<Transfer> more_transfers_;
  std::forward_list<Scratch> scratch_;
  // The entry of a step has its index here as the count of its first data.
  std::vector<std::function<void()>> steps_;
  bool is_in_step_ = false;
  std::optional<Combiner> combiner_;
  std::optional<Failure> failure_;
};

// The schedule of a call such as MPI_Iallreduce. It is the operation behind the call's request, and the
// progress engine advances it. A persistent collective executes the same entries at each start, under the
// same tag. That is safe, because messages do not overtake each other.
class NonblockingSchedule final : public Schedule, public CompoundOperation, public ProgressTask {
 public:
  explicit NonblockingSchedule(Comm& comm)
      : Schedule(comm.handle, ContextOffset::nonblocking_collective, comm.nonblocking_collectives++) {}

  void start() override;
  bool advance() override;
  bool finished() const override { return !is_linked(); }
  std::string awaited() const override;
  void report(Status* status) override;

 private:
  std::size_t next_entry_ = 0;
};

inline std::unique_ptr<NonblockingSchedule> nonblocking_schedule(Comm& comm) {
  return std::make_unique<NonblockingSchedule>(comm);
}

// Starts a schedule whose entries have all been recorded.
MPI_Request start(std::unique_ptr<NonblockingSchedule> schedule);

}  // namespace berth::runtime::mpi
