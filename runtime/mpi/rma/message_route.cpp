#include "runtime/mpi/rma/window_server.hpp"
#include "runtime/support/memcheck.hpp"

namespace berth::runtime::mpi {
namespace {

// The origin's receive for what a target sends back.
struct Reply final : Completion {
  Reply(const Data& data, const Envelope& envelope) : transfer(data, envelope), type(data.type) {}

  bool finished() const override { return transfer.finished(); }
  ProcessId target() const override { return transfer.envelope.peer; }

  Transfer transfer;
  // This keeps the datatype alive, since the program may free it meanwhile.
  TypeRef type;
};

// The target's WindowServer does the work, so it must be in some MPI call.
class MessageRoute final : public Route {
 public:
  explicit MessageRoute(const Window& window) : window_(window), targets_(window.rank_memories.size()) {}

  Pending start(int rank, const Access& access) override {
    if (rank == window_.comm.rank) {
      apply(access, access.target.type->element);
      // The program may be polling for a change that another rank has asked this process to make.
      world().progress.poll();
      return nullptr;
    }
    if (copy_by_cross_memory_attach(window_, rank, access, threshold(Threshold::window_direct_copy_min)))
      return nullptr;
    const remote::Layout runs = layout_of(access.target, access.size);
    const std::size_t runs_size = runs.size() * sizeof(remote::Run);
    const std::size_t operand_size = access.op == MPI_NO_OP ? 0 : access.size;
    const bool compares = access.expected != nullptr;
    WindowServer::Bytes bytes(sizeof(RmaRequest) + runs_size + operand_size * (compares ? 2 : 1));
    std::byte* const operand = bytes.data() + sizeof(RmaRequest) + runs_size;
    std::memcpy(operand - runs_size, runs.data(), runs_size);
    if (operand_size > 0) access.operand.pack(0, operand, operand_size);
    if (compares) std::memcpy(operand + operand_size, access.expected, operand_size);
    auto reply = issue(rank,
                       {.action = RmaRequest::access,
                        .compares = compares,
                        .op = access.op,
                        .element = access.target.type->element,
                        .runs = runs.size()},
                       access.result, std::move(bytes));
    // Without a poll, two ranks that only start accesses would each fill their memory with requests for the
    // other.
    world().progress.poll();
    return reply;
  }

  void request_flush(int rank) override {
    if (target(rank).unconfirmed) issue(rank, {RmaRequest::flush}, raw_data(nullptr, 0));
  }

  void await(int rank) override {
    // The loop is over a copy, since other threads may add to the list meanwhile.
    for (const auto& reply : std::vector(target(rank).replies)) wait_for(*reply, "to serve a window");
    forget_finished(target(rank));
  }

  void lock(int rank, Lock kind) override {
    wait_for(*issue(rank, {RmaRequest::lock, kind}, raw_data(nullptr, 0)), "to grant the lock of a window");
  }

  void try_lock_shared(int rank, std::byte& answer) override {
    issue(rank, {RmaRequest::try_lock_shared}, raw_data(&answer, 1));
  }

  void unlock(int rank, Lock /*kind*/) override { issue(rank, {RmaRequest::unlock}, raw_data(nullptr, 0)); }

 private:
  struct Remote {
    std::vector<std::shared_ptr<Reply>> replies;
    // The last request asked for no reply, so a flush must send one that does.
    bool unconfirmed = false;
  };

  Remote& target(int rank) { return targets_[static_cast<std::size_t>(rank)]; }

  static void wait_for(const Reply& reply, const char* purpose) {
    world().progress.wait_until(
        [&] { return reply.transfer.finished(); },
        [&] { return "rank " + std::to_string(reply.transfer.envelope.peer) + " " + purpose; });
  }

  static void forget_finished(Remote& remote) {
    std::erase_if(remote.replies, [](const auto& reply) { return reply->transfer.finished(); });
  }

  // Sends a request, and posts the receive for its result if it has one. The request is written at the start
  // of `bytes`.
  std::shared_ptr<Reply> issue(int rank, RmaRequest request, const std::optional<Data>& result,
                               WindowServer::Bytes bytes = WindowServer::Bytes(sizeof(RmaRequest))) {
    const ProcessId process = window_.comm.peer(rank).process;
    Remote& remote = target(rank);
    std::shared_ptr<Reply> reply;
    if (result) {
      request.reply_tag = server_->next_reply_tag();
      reply = std::make_shared<Reply>(*result, WindowServer::envelope(process, request.reply_tag));
      // Finished ones are removed only when the list is about to grow, so the amortised cost is constant.
      if (remote.replies.size() == remote.replies.capacity()) {
        forget_finished(remote);
        remote.replies.reserve(2 * remote.replies.size());
      }
      remote.replies.push_back(reply);
      world().protocol.start_receive(reply->transfer);
    }
    remote.unconfirmed = !result;
    request.window = window_.memory_of(rank).handle;
    clear_padding(request);
    std::memcpy(bytes.data(), &request, sizeof request);
    server_->send_request(process, std::move(bytes));
    return reply;
  }

  const Window& window_;
  std::vector<Remote> targets_;
  std::shared_ptr<WindowServer> server_ = WindowServer::shared();
};

}  // namespace

bool copy_by_cross_memory_attach(const Window& window, int rank, const Access& access,
                                 std::size_t least_size) {
  const ProcessId process = window.comm.peer(rank).process;
  const Data& own = access.result ? *access.result : access.operand;
  if (access.atomic || access.size < least_size || !own.type->dense || !access.target.type->dense ||
      window.flavor == MPI_WIN_FLAVOR_DYNAMIC || world().transports().is_remote(process)) {
    return false;
  }
  shm::DirectCopy& direct = world().transports().direct_copy();
  return access.result ? direct.read(process, access.target.dense_at(0), own.dense_at(0), access.size)
                       : direct.write(process, access.target.dense_at(0), own.dense_at(0), access.size);
}

std::unique_ptr<Route> route_by_messages(Window& window) { return std::make_unique<MessageRoute>(window); }

}  // namespace berth::runtime::mpi
