#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/collectives/compositions.hpp"
#include "runtime/mpi/core/hierarchy.hpp"

// The hierarchical forms of gatherv, scatterv, alltoallv and alltoallw. Only a block's sender and receiver
// know its size, so each block travels as a record that names both, and its size. The records take three
// steps:
//  1. from each sender to its machine's leader;
//  2. from leader to leader, in one message for each pair of machines;
//  3. from a leader to each receiver on its machine.
// The record of a long block has no data. It tells the receiver that the block comes directly, after step 3.
// So do all blocks within a machine. An empty block has no record.
//
// Limits: a block is short if it has at most longest_block_for_leaders() bytes.
// Cost:   with m machines of k ranks, a leader has at most m + k messages each way. It reserves memory for
// all
//         the records that could come, and touches only what they fill.
namespace berth::runtime::mpi::composed {
namespace {

struct Record {
  static constexpr std::uint32_t comes_directly = UINT32_MAX;

  int sender;
  int receiver;
  std::uint32_t length;

  std::size_t data_size() const { return length == comes_directly ? 0 : length; }
};

// A message of records. It starts with its own length, and each record is followed by its data.
class RecordList {
 public:
  RecordList(std::size_t records, std::size_t longest_block, Schedule& schedule)
      : room_(schedule.scratch(sizeof(std::size_t) + records * (sizeof(Record) + longest_block),
                               datatype_of(MPI_BYTE))) {}

  const Data& room() const { return room_; }
  Data filled() const { return room_.slice(0, length()); }
  void clear() const { length() = sizeof(std::size_t); }

  // Returns where the record's data goes.
  std::byte* append(const Record& record) const {
    std::byte* const place = room_.dense_at(length());
    std::memcpy(place, &record, sizeof record);
    length() += sizeof record + record.data_size();
    return place + sizeof record;
  }

  // Calls `visit(record, data)` for each.
  template <class Visit>
  void for_each(Visit visit) const {
    Record record{};
    for (std::size_t at = sizeof(std::size_t); at < length(); at += sizeof record + record.data_size()) {
      std::memcpy(&record, room_.dense_at(at), sizeof record);
      visit(record, room_.dense_at(at + sizeof record));
    }
  }

 private:
  std::size_t& length() const { return *reinterpret_cast<std::size_t*>(room_.dense_at(0)); }

  Data room_;
};

// The ranks that send, or that receive: only the root, or all.
struct Side {
  std::optional<int> root;

  bool has(int rank) const { return !root || *root == rank; }
  std::size_t count_on(int machine, const Hierarchy& hierarchy) const {
    if (!root) return hierarchy.ranks_by_machine[static_cast<std::size_t>(machine)].size();
    return hierarchy.location_of(*root).machine == machine ? 1 : 0;
  }
  std::size_t count_elsewhere(const Hierarchy& hierarchy) const {
    return (root ? 1 : hierarchy.locations.size()) - count_on(hierarchy.leaders.rank, hierarchy);
  }
};

// One rank's part in the exchange. A nonblocking schedule holds it, and may outlive the communicator.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Side senders, Side receivers, const Comm& comm, Schedule& schedule)
      : senders_(senders),
        receivers_(receivers),
        rank_(comm.rank),
        hierarchy_(comm.hierarchy),
        longest_(longest_block_for_leaders(comm, !senders.root && !receivers.root)),
        schedule_(schedule) {}

  // Each side adds one block, or one for each rank in the order of their distance round the ring of ranks.
  void add_outgoing(const Data& data, int to) { outgoing_.push_back({schedule_.keep(data), to}); }
  void add_incoming(const Data& data, int from, const Comm& comm) {
    incoming_.push_back({schedule_.keep(data), from, comm.from(from, 0)});
  }

  void run(const Comm& comm) {
    send_to_leader();
    if (hierarchy_->is_leader()) exchange_among_leaders();
    receive_from_leader();
    exchange_directly(comm);
  }

 private:
  struct Block {
    Data data;
    int peer;
    Envelope source{};
    bool comes_directly = false;
  };
  // For each rank of the leaders, or of the machine, the list that it is to get, if any.
  using Outboxes = std::vector<std::optional<RecordList>>;

  template <class Step>
  void later(Step step) {
    schedule_.call([self = shared_from_this(), step] { step(*self); });
  }
  RecordList new_list(std::size_t records) { return {records, longest_, schedule_}; }
  bool is_here(int rank) const { return hierarchy_->is_on_this_machine(rank); }

  void send_to_leader() {
    const std::size_t records = receivers_.count_elsewhere(*hierarchy_);
    if (records == 0) return;
    const Comm& machine = hierarchy_->machine;
    for (int local = 1; hierarchy_->is_leader() && local < machine.size(); ++local) {
      if (senders_.has(hierarchy_->ranks_here()[static_cast<std::size_t>(local)]))
        schedule_.receive(from_senders_.emplace_back(new_list(records)).room(), local, machine);
    }
    if (senders_.has(rank_))
      later(
          [own = from_senders_.emplace_back(new_list(records))](Exchange& self) { self.write_records(own); });
    schedule_.wait();
  }

  void write_records(const RecordList& list) {
    list.clear();
    for (const Block& block : outgoing_) {
      const std::size_t size = block.data.size();
      if (size == 0 || is_here(block.peer)) continue;
      const Record record{rank_, block.peer,
                          size <= longest_ ? static_cast<std::uint32_t>(size) : Record::comes_directly};
      block.data.pack(0, list.append(record), record.data_size());
    }
    if (!hierarchy_->is_leader()) schedule_.send(list.filled(), 0, hierarchy_->machine);
  }

  void exchange_among_leaders() {
    const Comm& leaders = hierarchy_->leaders;
    const auto records_between = [&](int from, int to) {
      return from == to ? 0 : senders_.count_on(from, *hierarchy_) * receivers_.count_on(to, *hierarchy_);
    };
    for (int machine = 0; machine < leaders.size(); ++machine) {
      const std::size_t leaving = records_between(leaders.rank, machine);
      to_machines_.push_back(leaving > 0 ? std::optional(new_list(leaving)) : std::nullopt);
      if (const std::size_t arriving = records_between(machine, leaders.rank); arriving > 0)
        schedule_.receive(from_machines_.emplace_back(new_list(arriving)).room(), machine, leaders);
    }
    later([](Exchange& self) {
      self.forward(self.from_senders_, self.to_machines_, &Hierarchy::Location::machine,
                   self.hierarchy_->leaders);
    });
    schedule_.wait();
  }

  // Sorts the records by that part of their receivers' locations, and sends each list to its rank of `comm`.
  void forward(const std::vector<RecordList>& received, const Outboxes& outboxes,
               int Hierarchy::Location::*part, const Comm& comm) {
    for (const auto& outbox : outboxes) {
      if (outbox) outbox->clear();
    }
    for (const RecordList& list : received) {
      list.for_each([&](const Record& record, const std::byte* data) {
        const auto& outbox =
            outboxes[static_cast<std::size_t>(hierarchy_->location_of(record.receiver).*part)];
        std::memcpy(outbox.value().append(record), data, record.data_size());
      });
    }
    for (int distance = 1; distance < comm.size(); ++distance) {
      const int rank = comm.rank_at(distance);
      if (const auto& outbox = outboxes[static_cast<std::size_t>(rank)])
        schedule_.send(outbox->filled(), rank, comm);
    }
  }

  void receive_from_leader() {
    const std::size_t records = senders_.count_elsewhere(*hierarchy_);
    if (records == 0) return;
    const auto list_for = [&](int rank) {
      return receivers_.has(rank) ? std::optional(new_list(records)) : std::nullopt;
    };
    const std::optional<RecordList> own = list_for(rank_);
    if (hierarchy_->is_leader()) {
      for (const int rank : hierarchy_->ranks_here())
        to_receivers_.push_back(rank == rank_ ? own : list_for(rank));
      later([](Exchange& self) {
        self.forward(self.from_machines_, self.to_receivers_, &Hierarchy::Location::local_rank,
                     self.hierarchy_->machine);
      });
    } else if (own) {
      schedule_.receive(own->room(), 0, hierarchy_->machine);
    }
    schedule_.wait();
    if (own) later([list = *own](Exchange& self) { self.read_records(list); });
  }

  void read_records(const RecordList& list) {
    for (Block& block : incoming_) block.comes_directly = false;
    const auto count = static_cast<int>(incoming_.size());
    list.for_each([&](const Record& record, const std::byte* data) {
      Block& block =
          incoming_[static_cast<std::size_t>(count == 1 ? 0 : (rank_ - record.sender + count) % count)];
      block.comes_directly = record.length == Record::comes_directly;
      block.data.unpack(0, data, std::min(record.data_size(), block.data.size()));
      if (record.data_size() <= block.data.size()) return;
      schedule_.note_failure({MPI_ERR_TRUNCATE, "the block of rank " + std::to_string(record.sender) +
                                                    " is larger than the room for it"});
    });
  }

  void exchange_directly(const Comm& comm) {
    for (std::size_t index = 0; index < std::max(outgoing_.size(), incoming_.size()); ++index) {
      if (index > 0 && index % by_messages::max_peers_at_once == 0) schedule_.wait();
      if (index < outgoing_.size()) {
        const Block& block = outgoing_[index];
        if (block.peer != rank_ && (is_here(block.peer) || block.data.size() > longest_))
          schedule_.send(block.data, block.peer, comm);
      }
      if (index < incoming_.size() && incoming_[index].peer != rank_) {
        later([index](Exchange& self) {
          const Block& block = self.incoming_[index];
          if (block.comes_directly || self.is_here(block.peer))
            self.schedule_.receive(block.data, block.source);
        });
      }
    }
    schedule_.wait();
  }

  Side senders_;
  Side receivers_;
  int rank_;
  std::shared_ptr<const Hierarchy> hierarchy_;
  std::size_t longest_;
  Schedule& schedule_;
  std::vector<Block> outgoing_;
  std::vector<Block> incoming_;
  std::vector<RecordList> from_senders_;
  Outboxes to_machines_;
  std::vector<RecordList> from_machines_;
  Outboxes to_receivers_;
};

void add_all_outgoing(Exchange& exchange, const Blocks& blocks, const Comm& comm) {
  for (int distance = 0; distance < comm.size(); ++distance)
    exchange.add_outgoing(block_of(blocks, comm.rank_at(distance)), comm.rank_at(distance));
}

void add_all_incoming(Exchange& exchange, const Blocks& blocks, const Comm& comm) {
  for (int distance = 0; distance < comm.size(); ++distance)
    exchange.add_incoming(block_of(blocks, comm.rank_at(-distance)), comm.rank_at(-distance), comm);
}

}  // namespace

std::size_t longest_block_for_leaders(const Comm& comm, bool is_alltoall) {
  // This bounds each of a leader's four sets of lists.
  constexpr std::size_t most_memory = std::size_t{4} << 20;
  const std::size_t records =
      comm.peers.size() * (is_alltoall ? hierarchy_of(comm)->most_ranks_on_a_machine : 1);
  return std::min(threshold(Threshold::leader_block_max),
                  std::max(most_memory / records, sizeof(Record)) - sizeof(Record));
}

void gatherv_hierarchical(const Data& own, const Blocks& blocks, int root, const Comm& comm,
                          Schedule& schedule) {
  const auto exchange = std::make_shared<Exchange>(Side{}, Side{root}, comm, schedule);
  if (comm.rank == root) {
    add_all_incoming(*exchange, blocks, comm);
    if (own.type != nullptr) schedule.copy(own, block_of(blocks, root));
  } else {
    exchange->add_outgoing(own, root);
  }
  exchange->run(comm);
}

void scatterv_hierarchical(const Blocks& blocks, const Data& own, int root, const Comm& comm,
                           Schedule& schedule) {
  const auto exchange = std::make_shared<Exchange>(Side{root}, Side{}, comm, schedule);
  if (comm.rank == root) {
    add_all_outgoing(*exchange, blocks, comm);
    if (own.type != nullptr) schedule.copy(block_of(blocks, root), own);
  } else {
    exchange->add_incoming(own, root, comm);
  }
  exchange->run(comm);
}

void alltoallv_hierarchical(const Blocks& outgoing, const Blocks& incoming, const Comm& comm,
                            Schedule& schedule) {
  const auto exchange = std::make_shared<Exchange>(Side{}, Side{}, comm, schedule);
  add_all_outgoing(*exchange, outgoing, comm);
  add_all_incoming(*exchange, incoming, comm);
  schedule.copy(block_of(outgoing, comm.rank), block_of(incoming, comm.rank));
  exchange->run(comm);
}

}  // namespace berth::runtime::mpi::composed
