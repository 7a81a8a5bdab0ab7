#include <limits>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/status.hpp"

// Partitioned communication. All partitions go in one message when the last is ready, as the standard allows.
//
// A send and a receive are matched once, in the order of their MPI_Psend_init and MPI_Precv_init, and may
// then be started in any order. So the sender draws a number, and sends it at once under the program's tag.
// That number is the tag of all of the pair's data.
namespace berth::runtime::mpi {
namespace {

class Partitioned : public CompoundOperation {
 public:
  Partitioned(const Data& data, int partitions, const Envelope& envelope)
      : partitions_(partitions),
        envelope_(envelope),
        type_(data.type),
        setup_(raw_data(&data_tag_, sizeof data_tag_),
               with_offset(envelope, ContextOffset::partitioned_setup)),
        transfer_(data, {}) {}

  bool can_be_destroyed() const override { return setup_.finished(); }

  std::size_t checked_partition(int partition) const {
    if (partition < 0 || partition >= partitions_)
      reject(MPI_ERR_ARG, "the partition", partition, "and the request has no such partition");
    return static_cast<std::size_t>(partition);
  }

 protected:
  void address_transfer() {
    transfer_.envelope = with_offset(envelope_, ContextOffset::partitioned);
    transfer_.envelope.header.tag = data_tag_;
  }

  int partitions_;
  Envelope envelope_;
  TypeRef type_;
  int data_tag_ = 0;
  Transfer setup_;
  Transfer transfer_;
};

class PartitionedSend final : public Partitioned {
 public:
  PartitionedSend(const Data& data, int partitions, const Envelope& envelope)
      : Partitioned(data, partitions, envelope) {
    int& last_tag = world().last_partitioned_tag;
    data_tag_ = last_tag = last_tag % std::numeric_limits<int>::max() + 1;
    address_transfer();
    world().protocol.start_send(setup_);
  }

  void start() override {
    is_ready_.assign(static_cast<std::size_t>(partitions_), false);
    unready_ = partitions_;
    if (unready_ == 0) world().protocol.start_send(transfer_);
  }

  void mark_ready(int partition) {
    if (is_ready_[checked_partition(partition)])
      reject(MPI_ERR_ARG, "the partition", partition, "which is ready already");
    is_ready_[checked_partition(partition)] = true;
    if (--unready_ == 0) world().protocol.start_send(transfer_);
  }

  bool finished() const override { return unready_ == 0 && transfer_.finished() && setup_.finished(); }
  std::string awaited() const override {
    return unready_ > 0 ? "MPI_Pready" : describe_wait(transfer_) + " to start its partitioned receive";
  }

 private:
  std::vector<bool> is_ready_;
  int unready_ = 0;
};

// As a task, it waits for the sender's number.
class PartitionedReceive final : public Partitioned, public ProgressTask {
 public:
  PartitionedReceive(const Data& data, int partitions, const Envelope& envelope, MPI_Comm comm)
      : Partitioned(data, partitions, envelope), comm_(comm) {
    world().protocol.start_receive(setup_);
  }

  void start() override {
    world().progress.start_task(*this);
    advance();
  }

  bool advance() override {
    if (!setup_.finished()) return false;
    unlink();
    address_transfer();
    world().protocol.start_receive(transfer_, Caller::returns);
    return true;
  }

  bool finished() const override { return !is_linked() && transfer_.finished(); }
  std::string awaited() const override { return "the partitions of " + describe_message(envelope_); }

  void report(Status* status) override {
    set_status(status, transfer_);
    if (status != nullptr && envelope_.peer != no_process) status->tag = envelope_.header.tag;
    if (transfer_.truncated()) throw truncation(transfer_, comm_);
  }

 private:
  MPI_Comm comm_;
};

Data all_partitions(const void* buffer, int partitions, MPI_Count count, MPI_Datatype type) {
  if (partitions < 0) reject(MPI_ERR_ARG, "the number of partitions", partitions, "which is negative");
  MPI_Count total = 0;
  if (__builtin_mul_overflow(checked_count(count, "the count"), partitions, &total))
    reject(MPI_ERR_COUNT, "the count", count, "too large for that many partitions");
  return checked_data(buffer, total, type);
}

PartitionedSend& started_send(MPI_Request handle) {
  const Request& request = request_of(handle);
  return found(request.active ? dynamic_cast<PartitionedSend*>(request.operation.get()) : nullptr,
               MPI_ERR_REQUEST, "it is not a partitioned send that has been started");
}

}  // namespace

void api::psend_init(const void* buffer, int partitions, MPI_Count count, MPI_Datatype type, int to, int tag,
                     Comm& comm, const Info& /*none applies*/, MPI_Request& request) {
  request = persistent_request(std::make_unique<PartitionedSend>(
      all_partitions(buffer, partitions, count, type), partitions, comm.to(to, tag)));
}

void api::precv_init(void* buffer, int partitions, MPI_Count count, MPI_Datatype type, int from, int tag,
                     Comm& comm, const Info& /*none applies*/, MPI_Request& request) {
  request = persistent_request(std::make_unique<PartitionedReceive>(
      all_partitions(buffer, partitions, count, type), partitions, comm.from(from, tag), comm.handle));
}

void api::pready(int partition, MPI_Request request) { started_send(request).mark_ready(partition); }

void api::pready_range(int low, int high, MPI_Request request) {
  PartitionedSend& send = started_send(request);
  for (int partition = low; partition <= high; ++partition) send.mark_ready(partition);
}

void api::pready_list(std::span<const int> partitions, MPI_Request request) {
  PartitionedSend& send = started_send(request);
  for (const int partition : partitions) send.mark_ready(partition);
}

void api::parrived(MPI_Request handle, int partition, int& flag) {
  flag = 1;
  if (handle == MPI_REQUEST_NULL) return;
  const Request& request = request_of(handle);
  const auto& receive = found(dynamic_cast<PartitionedReceive*>(request.operation.get()), MPI_ERR_REQUEST,
                              "it is not a partitioned receive");
  if (!request.active) return;
  receive.checked_partition(partition);
  flag = world().progress.test([&] { return receive.finished(); }) ? 1 : 0;
}

}  // namespace berth::runtime::mpi
