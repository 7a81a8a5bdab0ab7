#include "runtime/mpi/messages/deadlock_report.hpp"

namespace berth::runtime::mpi {
namespace {

std::string peer_in(const Envelope& envelope) {
  return envelope.peer == any_process ? "any rank" : "rank " + std::to_string(envelope.peer);
}

std::string tag_in(const MatchHeader& header) {
  return (header.tag == MPI_ANY_TAG ? " with any tag" : " with tag " + std::to_string(header.tag)) +
         (header.context == 0 ? "" : " in another communicator than MPI_COMM_WORLD");
}

}  // namespace

std::string describe_message(const Envelope& envelope) {
  return "a message from " + peer_in(envelope) + tag_in(envelope.header);
}

std::string describe_wait(const Transfer& transfer) {
  if (is_internal(transfer.envelope.header)) return peer_in(transfer.envelope);
  if (transfer.is_pending_receive()) return describe_message(transfer.envelope);
  return peer_in(transfer.envelope) + " to receive a message" + tag_in(transfer.envelope.header);
}

[[gnu::noinline]] void report_blocked(Protocol& protocol, const std::string& awaited) {
  const SocketChannel* const sockets = protocol.transports().sockets();
  if (sockets != nullptr && sockets->may_hear_from_other_job()) return;
  // A message of the program's that no receive matches often shows the mistake, such as a wrong tag.
  const UnexpectedMessage* const unmatched = protocol.matcher().first_unexpected(
      [](const UnexpectedMessage& message) { return !is_internal(message.envelope.header); });
  protocol.transports().record().report_blocked(
      std::string(current_call) + ", waiting for " + awaited +
          (unmatched != nullptr ? "; no receive matches " + describe_message(unmatched->envelope) : "") +
          (protocol.throttles_any() ? "; its buffer for unexpected messages is full" : ""),
      protocol.is_busy());
}

}  // namespace berth::runtime::mpi
