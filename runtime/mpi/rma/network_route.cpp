#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/communicators/constructors.hpp"
#include "runtime/mpi/core/hierarchy.hpp"
#include "runtime/mpi/rma/window_targets.hpp"
#include "runtime/transport/remote/origin.hpp"

namespace berth::runtime::mpi {
namespace {

// Serves remote accesses during MPI calls, which is much quicker than to leave them to the progress thread.
class EnginePoller final : public ProgressTask {
 public:
  // Returns the process's one poller, which runs as long as any window holds it.
  static std::shared_ptr<ProgressTask> shared() {
    std::shared_ptr<ProgressTask> poller = world().remote_access_poller.lock();
    if (poller) return poller;
    world().remote_access_poller = poller = std::make_shared<EnginePoller>();
    world().progress.start_task(*poller);
    return poller;
  }

  bool advance() override { return engine_.poll(); }

 private:
  remote::Engine& engine_ = world().process.remote_access();
};

class RemoteCompletion final : public Completion {
 public:
  RemoteCompletion(std::weak_ptr<remote::Origin> origin, ProcessId target, remote::RequestNumber request)
      : origin_(std::move(origin)), target_(target), request_(request) {}

  // The program may free the window before it waits for the request.
  bool finished() const override {
    const auto origin = origin_.lock();
    return !origin || origin->is_complete(target_, request_);
  }
  ProcessId target() const override { return target_; }

 private:
  std::weak_ptr<remote::Origin> origin_;
  ProcessId target_;
  remote::RequestNumber request_;
};

// The route of a window that spans machines. No access or lock needs its target to be in an MPI call.
//
//   the target is                                   an access goes
//   this rank, or mapped by all on this machine     through `machine_`, which has this machine's locks too
//   elsewhere on this machine                       by cross-memory attach if it can, or else as the next row
//   on another machine                              through `origin_`
class NetworkRoute final : public Route {
 public:
  // This is collective.
  NetworkRoute(Window& window, std::unique_ptr<MemoryRoute> machine, bool maps_machine, Comm& comm)
      : window_(window),
        hierarchy_(comm.hierarchy),
        machine_(std::move(machine)),
        maps_machine_(maps_machine),
        memory_target_(window, *machine_, hierarchy_->machine.rank),
        lock_target_(*machine_, hierarchy_->machine.rank),
        ports_(allgather_values(Ports{memory_target_.port(), lock_target_.port()}, comm)) {}

  Pending start(int rank, const Access& access) override {
    if (is_mapped(rank)) return machine_->start(local_rank_of(rank), access);
    if (copy_by_cross_memory_attach(window_, rank, access, 1)) return nullptr;
    const remote::RequestNumber request = start_remote(rank, access);
    return request != 0 ? std::make_shared<RemoteCompletion>(origin_, process_of(rank), request) : nullptr;
  }

  void request_flush(int rank) override {
    if (is_on_this_machine(rank)) machine_->request_flush(local_rank_of(rank));
    if (!is_mapped(rank)) origin_->request_flush(process_of(rank));
  }

  void await(int rank) override {
    if (!is_mapped(rank)) origin_->await_all(process_of(rank));
  }

  void lock(int rank, Lock kind) override {
    if (is_on_this_machine(rank)) return machine_->lock(local_rank_of(rank), kind);
    LockTarget::Answer answer{};
    await_lock(rank, ask(rank, LockTarget::take_ticket, kind, remote::layout_of(&answer, sizeof answer)));
    if (answer.is_granted) return;
    await_lock(rank, ask(rank, LockTarget::await_ticket, kind, remote::layout_of(&answer.is_granted, 1),
                         remote::layout_of(&answer.ticket, sizeof answer.ticket)));
  }

  void try_lock_shared(int rank, std::byte& answer) override {
    if (is_on_this_machine(rank)) return machine_->try_lock_shared(local_rank_of(rank), answer);
    ask(rank, LockTarget::try_lock_shared, Lock::shared, remote::layout_of(&answer, 1));
  }

  void unlock(int rank, Lock kind) override {
    if (is_on_this_machine(rank)) {
      request_flush(rank);
      await(rank);
      return machine_->unlock(local_rank_of(rank), kind);
    }
    origin_->fence(process_of(rank));
    ask(rank, LockTarget::unlock, kind, remote::layout_of(&unused_answer_, 1));
  }

 private:
  struct Ports {
    remote::Port memory;
    remote::Port locks;
  };

  static void wait(const std::function<bool()>& met, ProcessId target) {
    world().progress.wait_until(met, [&] { return "rank " + std::to_string(target) + " to serve a window"; });
  }

  ProcessId process_of(int rank) const { return window_.comm.peer(rank).process; }
  const Ports& ports_of(int rank) const { return ports_[static_cast<std::size_t>(rank)]; }
  bool is_on_this_machine(int rank) const { return hierarchy_->is_on_this_machine(rank); }
  int local_rank_of(int rank) const { return hierarchy_->location_of(rank).local_rank; }
  bool is_mapped(int rank) const {
    return rank == window_.comm.rank || (maps_machine_ && is_on_this_machine(rank));
  }

  remote::RequestNumber start_remote(int rank, const Access& access) {
    const remote::TargetAddress target{process_of(rank), ports_of(rank).memory};
    remote::Update update{
        .operation = WindowTarget::code_for(access),
        .target = layout_of(access.target, access.size, window_.memory_of(rank).base),
        .operand = access.op != MPI_NO_OP ? layout_of(access.operand, access.size) : remote::Layout(),
        .result = access.result ? layout_of(*access.result, access.size) : remote::Layout()};
    if (!access.atomic) {
      return access.result ? origin_->get(target, update.target, update.result)
                           : origin_->put(target, update.target, update.operand);
    }
    if (access.expected != nullptr) remote::append(update.operand, address_of(access.expected), access.size);
    // The standard wants one predefined type. MPI_REPLACE and MPI_NO_OP work on a mix too, but then a packet
    // may end inside an element.
    const MPI_Datatype element = access.target.type->element;
    if (element != MPI_DATATYPE_NULL) update.element_size = datatype_of(element).size;
    return origin_->update(target, update);
  }

  remote::RequestNumber ask(int rank, LockTarget::Action action, Lock kind, const remote::Layout& answer,
                            const remote::Layout& operand = {}) {
    const std::size_t size = answer.front().length;
    return origin_->update(
        {process_of(rank), ports_of(rank).locks},
        {{action, static_cast<std::uint32_t>(kind)}, {remote::Run{0, size}}, operand, answer, size});
  }

  void await_lock(int rank, remote::RequestNumber request) {
    world().progress.wait_until(
        [&] { return origin_->is_complete(process_of(rank), request); },
        [&] { return "the lock of a window on rank " + std::to_string(process_of(rank)); });
  }

  const Window& window_;
  std::shared_ptr<const Hierarchy> hierarchy_;
  std::unique_ptr<MemoryRoute> machine_;
  bool maps_machine_;
  std::shared_ptr<ProgressTask> poller_ = EnginePoller::shared();
  WindowTarget memory_target_;
  LockTarget lock_target_;
  std::vector<Ports> ports_;
  std::byte unused_answer_{};
  // A target may not look at the data before the epoch ends or is flushed, so no put is urgent.
  std::shared_ptr<remote::Origin> origin_ =
      std::make_shared<remote::Origin>(world().process.remote_access(), wait, Network::Urgency::may_wait);
};

// Calls `make()` on every machine, and throws on all of them if it has failed on one.
template <class Make>
void make_on_all_machines(Comm& comm, Make make) {
  std::optional<Failure> failure;
  try {
    make();
  } catch (const Failure& own) {
    failure = own;
  }
  if (std::ranges::count(allgather_values(failure ? 1 : 0, comm), 1) == 0) return;
  throw failure.value_or(Failure(MPI_ERR_NO_MEM, "another machine has no room for its part of the window"));
}

}  // namespace

std::unique_ptr<Route> route_through_network(Window& window, std::optional<std::size_t> alignment,
                                             Comm& comm) {
  const Hierarchy& hierarchy = *comm.hierarchy;
  Comm machine = split(comm, hierarchy.leaders.rank, 0).value();
  std::vector<RankMemory> parts;
  for (const int rank : hierarchy.ranks_here()) parts.push_back(window.memory_of(rank));
  std::unique_ptr<MemoryRoute> route;
  bool maps_machine = false;
  make_on_all_machines(comm, [&] {
    route = route_in_machine(parts, alignment, machine);
    maps_machine = route != nullptr;
    // The machine's ranks share their locks in any case.
    std::vector<RankMemory> empty_parts(parts.size());
    if (!route) route = route_in_machine(empty_parts, 1, machine);
  });
  for (std::size_t index = 0; index < parts.size(); ++index)
    window.rank_memories[static_cast<std::size_t>(hierarchy.ranks_here()[index])] = parts[index];
  return std::make_unique<NetworkRoute>(window, std::move(route), maps_machine, comm);
}

}  // namespace berth::runtime::mpi
