#include "runtime/transport/remote/target.hpp"

#include <utility>
#include <vector>

namespace berth::runtime::remote {

Target::Target(Engine& engine, TargetMemory& memory, std::optional<Port> port)
    : engine_(engine), memory_(memory) {
  engine_.locked([&] { port_ = engine_.open(*this, port); });
}

Target::~Target() {
  engine_.locked([this] {
    engine_.close(port_);
    if (key_) engine_.network().deregister_memory(*key_);
  });
}

void Target::handle(const Received& request) {
  const Runs runs = runs_of(request.runs);
  memory_.check(runs, request.sender);
  switch (request.kind) {
    case PacketKind::put:
      unpack(runs, base(), request.data.data());
      memory_.note_write();
      if (request.header.request != 0) engine_.send(request.sender, PacketKind::reply, reply_to(request));
      break;
    case PacketKind::get:
      engine_.send(request.sender, PacketKind::reply, reply_to(request), {}, size_of(runs),
                   [&](std::byte* data) { pack(runs, base(), data); });
      break;
    case PacketKind::update:
    case PacketKind::fetch:
      if (try_update(request)) break;
      // NOLINTNEXTLINE(bugprone-exception-escape): a small_vector's move allocates nothing.
      engine_.keep_trying(port_, [this, kept = request,
                                  operand = std::vector(request.data.begin(), request.data.end())]() mutable {
        kept.data = operand;
        return try_update(kept);
      });
      break;
    case PacketKind::direct_put: receive_direct_put(request); break;
    case PacketKind::direct_get:
      engine_.network().send_direct(request.sender, request.header.tag, bytes_named_in(request), nullptr);
      break;
    case PacketKind::key_request: give_key(request); break;
    default: break;  // The other kinds never go to a target.
  }
}

bool Target::try_update(const Received& request) {
  const Runs runs = runs_of(request.runs);
  const bool fetches = request.kind == PacketKind::fetch;
  old_value_.resize(fetches ? size_of(runs) : 0);
  if (!memory_.update(request.header.operation, runs, request.data, fetches ? old_value_.data() : nullptr))
    return false;
  memory_.note_write();
  if (request.header.request != 0)
    engine_.send(request.sender, PacketKind::reply, reply_to(request), {}, old_value_);
  return true;
}

std::span<std::byte> Target::bytes_named_in(const Received& request) const {
  return {pointer_at(base() + request.runs.front().start), request.runs.front().length};
}

void Target::receive_direct_put(const Received& request) {
  Header answer = reply_to(request);
  void* const owner = engine_.when_complete(port_, [this, origin = request.sender, answer] {
    memory_.note_write();
    engine_.send(origin, PacketKind::reply, answer);
  });
  answer.tag = engine_.network().receive_direct(request.sender, bytes_named_in(request), owner);
  engine_.send(request.sender, PacketKind::clear_to_send, answer);
}

void Target::give_key(const Received& request) {
  const RdmaUse use = engine_.rdma_use();
  if (!std::exchange(has_tried_to_register_, true) && use != RdmaUse::never && !memory_.bytes().empty()) {
    key_ = engine_.network().register_memory(memory_.bytes(),
                                             use == RdmaUse::always ? KeyKind::any : KeyKind::random);
  }
  engine_.send(request.sender, PacketKind::reply, reply_to(request), {},
               key_ ? std::as_bytes(std::span(&*key_, 1)) : std::span<const std::byte>());
}

}  // namespace berth::runtime::remote
