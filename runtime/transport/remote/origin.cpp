#include "runtime/transport/remote/origin.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace berth::runtime::remote {
namespace {

// A target's network library buffers what it has not yet handed over. So an origin may have only a window of
// unconfirmed requests at each target. Each costs its data, and a fixed part for that library's own buffer.
constexpr std::size_t window = std::size_t{1} << 20;
constexpr std::size_t cost_of_packet = 2048;
// A provider searches its posted receives one by one, so only eight zero-copy transfers fit in the window.
constexpr std::size_t cost_of_transfer = window / 8;

}  // namespace

Origin::Origin(Engine& engine, Wait wait, Network::Urgency urgency)
    : engine_(engine), wait_(std::move(wait)), urgency_(urgency) {
  engine_.locked([this] { port_ = engine_.open(*this); });
}

Origin::~Origin() {
  engine_.locked([this] { engine_.close(port_); });
}

template <class Start>
RequestNumber Origin::when_room(TargetAddress to, Start start) {
  RequestNumber number = 0;
  const auto try_to_start = [&] {
    return engine_.locked([&] {
      Peer& peer = peers_[to.process];
      if (peer.unanswered_cost >= window || !engine_.network().has_room(to.process)) return false;
      peer.port = to.port;
      active_peers_.insert(to.process);
      number = start(peer);
      return true;
    });
  };
  if (!try_to_start()) wait_(std::ref(try_to_start), to.process);
  return number;
}

RequestNumber Origin::add_request(Peer& peer, Request request) {
  peer.unanswered_cost += request.cost;
  peer.unanswered.emplace_hint(peer.unanswered.end(), ++last_request_, std::move(request));
  return last_request_;
}

// Returns zero for a packet that has no result, even if it asks for a reply in order to free the window.
RequestNumber Origin::send_packet(TargetAddress to, PacketKind kind, OperationCode operation,
                                  const Layout& there, const Layout& data, Layout result) {
  const bool has_result = kind != PacketKind::put && kind != PacketKind::update;
  const std::size_t length = size_of(runs_of(data));
  return when_room(to, [&](Peer& peer) {
    Header header{.to = to.port, .from = port_, .operation = operation};
    peer.unconfirmed_cost += cost_of_packet + length + size_of(runs_of(result));
    if (has_result || peer.unconfirmed_cost >= window / 2) {
      header.request = peer.last_packet = add_request(
          peer,
          {std::move(result), std::exchange(peer.unconfirmed_cost, 0), kind == PacketKind::key_request});
    }
    engine_.send(
        to.process, kind, header, runs_of(there), length,
        [&](std::byte* payload) { pack(runs_of(data), 0, payload); },
        has_result ? Network::Urgency::prompt : urgency_);
    return has_result ? header.request : 0;
  });
}

RequestNumber Origin::put(TargetAddress to, const Layout& there, const Layout& here) {
  if (const auto number = try_zero_copy(Direction::put, to, there, here)) return *number;
  put_in_packets(to, there, here);
  return 0;
}

void Origin::blocking_put(TargetAddress to, const Layout& there, const Layout& here) {
  size_of(runs_of(there)) < min_zero_copy ? put_in_packets(to, there, here)
                                          : await(to.process, put(to, there, here));
}

void Origin::put_in_packets(TargetAddress to, const Layout& there, const Layout& here) {
  LayoutCutter source(runs_of(here));
  for (LayoutCutter target(runs_of(there)); !target.is_done();) {
    // A part ends between words, so that each is stored at once.
    const Layout part = target.take(max_packet_data, max_packet_runs, sizeof(std::uint64_t));
    send_packet(to, PacketKind::put, {}, part, source.take(size_of(runs_of(part))), {});
  }
}

RequestNumber Origin::get(TargetAddress from, const Layout& there, const Layout& here) {
  if (const auto number = try_zero_copy(Direction::get, from, there, here)) return *number;
  RequestNumber last = 0;
  LayoutCutter result(runs_of(here));
  for (LayoutCutter target(runs_of(there)); !target.is_done();) {
    const Layout part = target.take(max_packet_data, max_packet_runs);
    last = send_packet(from, PacketKind::get, {}, part, {}, result.take(size_of(runs_of(part))));
  }
  return last;
}

RequestNumber Origin::update(TargetAddress to, const Update& update) {
  const PacketKind kind = update.result.empty() ? PacketKind::update : PacketKind::fetch;
  if (size_of(runs_of(update.target)) <= update.element_size)
    return send_packet(to, kind, update.operation, update.target, update.operand, update.result);
  RequestNumber last = 0;
  LayoutCutter operand(runs_of(update.operand));
  LayoutCutter result(runs_of(update.result));
  const std::size_t most_bytes = max_packet_data / update.element_size * update.element_size;
  for (LayoutCutter target(runs_of(update.target)); !target.is_done();) {
    const Layout part = target.take(most_bytes, max_packet_runs, update.element_size);
    const std::size_t size = size_of(runs_of(part));
    last = send_packet(to, kind, update.operation, part, operand.take(size), result.take(size));
  }
  return last;
}

void Origin::notify(TargetAddress to, const Update& update) {
  const Runs operand = runs_of(update.operand);
  engine_.locked([&] {
    engine_.send(to.process, PacketKind::update,
                 {.to = to.port, .from = port_, .operation = update.operation}, runs_of(update.target),
                 size_of(operand), [&](std::byte* data) { pack(operand, 0, data); });
  });
}

// Returns nothing if the access must go in packets.
std::optional<RequestNumber> Origin::try_zero_copy(Direction direction, TargetAddress target,
                                                   const Layout& there, const Layout& here) {
  if (!is_contiguous(runs_of(there)) || !is_contiguous(runs_of(here))) return std::nullopt;
  const std::size_t size = there.front().length;
  const bool is_long = size >= min_zero_copy;
  // A provider might store a word twice, which copy_once() explains the harm of.
  const bool is_put_of_word = direction == Direction::put && size <= sizeof(std::uint64_t);
  if (!is_long && (engine_.rdma_use() != RdmaUse::always || is_put_of_word)) return std::nullopt;
  const std::optional<RdmaKey> key = key_of(target);
  if (!is_long && !key) return std::nullopt;
  if (key) {
    // RDMA could overtake the packets that have been sent.
    request_flush(target.process);
    const RequestNumber last_packet = engine_.locked([&] {
      const Peer& peer = peers_[target.process];
      return peer.unanswered.contains(peer.last_packet) ? peer.last_packet : 0;
    });
    await(target.process, last_packet);
  }
  RequestNumber last = 0;
  LayoutCutter remote(runs_of(there));
  for (LayoutCutter local(runs_of(here)); !local.is_done();) {
    const Layout part = local.take(engine_.network().largest_direct_transfer());
    const Run remote_part = remote.take(part.front().length).front();
    last = when_room(target, [&](Peer& peer) {
      const RequestNumber number = add_request(peer, {part, is_long ? cost_of_transfer : cost_of_packet});
      peer.last_transfer = number;
      start_transfer(direction, target, number, remote_part, part.front(), key);
      return number;
    });
  }
  has_started_transfers_.store(true, std::memory_order_relaxed);
  return last;
}

std::optional<RdmaKey> Origin::key_of(TargetAddress target) {
  if (engine_.rdma_use() == RdmaUse::never) return std::nullopt;
  if (!engine_.locked([&] { return peers_[target.process].has_answered_for_key; }))
    await(target.process, send_packet(target, PacketKind::key_request, {}, {}, {}, {}));
  return engine_.locked([&] { return peers_[target.process].key; });
}

void Origin::start_transfer(Direction direction, TargetAddress target, RequestNumber number, const Run& there,
                            const Run& here, std::optional<RdmaKey> key) {
  Header header{.to = target.port, .from = port_, .request = number};
  if (direction == Direction::put && !key)
    return engine_.send(target.process, PacketKind::direct_put, header, {&there, 1});
  const std::span bytes(pointer_at(here.start), here.length);
  void* const owner =
      engine_.when_complete(port_, [this, target, number] { finish(target.process, number); });
  Network& network = engine_.network();
  if (key) {
    const RdmaKey place{key->key, key->address + static_cast<std::uint64_t>(there.start)};
    return direction == Direction::put ? network.write(target.process, place, bytes, owner)
                                       : network.read(target.process, place, bytes, owner);
  }
  header.tag = network.receive_direct(target.process, bytes, owner);
  engine_.send(target.process, PacketKind::direct_get, header, {&there, 1});
}

void Origin::handle(const Received& answer) {
  Peer& peer = peers_.at(answer.sender);
  const Request& request = peer.unanswered.at(answer.header.request);
  if (answer.kind == PacketKind::clear_to_send) {
    const Run& source = request.local.front();
    return engine_.network().send_direct(answer.sender, answer.header.tag,
                                         {pointer_at(source.start), source.length}, nullptr);
  }
  if (request.is_for_key) {
    peer.has_answered_for_key = true;
    if (!answer.data.empty()) std::memcpy(&peer.key.emplace(), answer.data.data(), sizeof(RdmaKey));
  } else if (!answer.data.empty()) {
    unpack(runs_of(request.local), 0, answer.data.data());
  }
  finish(answer.sender, answer.header.request);
}

void Origin::finish(ProcessId process, RequestNumber number) {
  Peer& peer = peers_.at(process);
  peer.unanswered_cost -= peer.unanswered.extract(number).mapped().cost;
}

RequestNumber Origin::request_flush(ProcessId process) {
  const auto unconfirmed_port = engine_.locked([&] {
    const auto peer = peers_.find(process);
    return peer != peers_.end() && peer->second.unconfirmed_cost > 0 ? std::optional(peer->second.port)
                                                                     : std::nullopt;
  });
  if (unconfirmed_port) return send_packet({process, *unconfirmed_port}, PacketKind::get, {}, {}, {}, {});
  return engine_.locked([this] { return last_request_; });
}

bool Origin::is_complete(ProcessId process, RequestNumber request) {
  return engine_.locked([&] {
    const auto peer = peers_.find(process);
    return peer == peers_.end() || peer->second.unanswered.empty() ||
           peer->second.unanswered.begin()->first > request;
  });
}

void Origin::await(ProcessId process, RequestNumber request) {
  if (request == 0 || is_complete(process, request)) return;
  engine_.locked([this] { engine_.network().issue_open_batch(); });
  wait_([&] { return is_complete(process, request); }, process);
}

void Origin::await_all(ProcessId process) {
  await(process, engine_.locked([this] { return last_request_; }));
}

std::vector<ProcessId> Origin::unfinished_peers() {
  return engine_.locked([this] {
    std::erase_if(active_peers_, [this](ProcessId process) {
      const Peer& peer = peers_.at(process);
      return peer.unanswered.empty() && peer.unconfirmed_cost == 0;
    });
    return std::vector(active_peers_.begin(), active_peers_.end());
  });
}

void Origin::flush_all() {
  const std::vector<ProcessId> processes = unfinished_peers();
  RequestNumber last = 0;
  for (const ProcessId process : processes) last = request_flush(process);
  for (const ProcessId process : processes) await(process, last);
}

// Packets keep their order, and no transfer overtakes them. So only the transfers need a wait.
void Origin::fence(ProcessId process) {
  await(process, engine_.locked([&] { return peers_[process].last_transfer; }));
}

void Origin::fence_all() {
  if (!has_started_transfers_.load(std::memory_order_relaxed)) return;
  for (const ProcessId process : unfinished_peers()) fence(process);
}

}  // namespace berth::runtime::remote
