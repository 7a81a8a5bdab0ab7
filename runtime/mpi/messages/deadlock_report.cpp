#include "runtime/mpi/messages/deadlock_report.hpp"

namespace berth::mpi {
namespace {

std::string peer_in(const Envelope& envelope) {
  return envelope.peer == any_process ? "any rank" : "rank " + std::to_string(envelope.peer);
}

std::string tag_in(const Label& label) {
  return (label.tag == MPI_ANY_TAG ? " with any tag" : " with tag " + std::to_string(label.tag)) +
         (label.context == 0 ? "" : " in another communicator than MPI_COMM_WORLD");
}

}  // namespace

std::string describe_message(const Envelope& envelope) {
  return "a message from " + peer_in(envelope) + tag_in(envelope.label);
}

std::string describe_wait(const Transfer& transfer) {
  if (is_internal(transfer.envelope.label)) return peer_in(transfer.envelope);
  if (transfer.step >= Transfer::Step::posted) return describe_message(transfer.envelope);
  return peer_in(transfer.envelope) + " to receive a message" + tag_in(transfer.envelope.label);
}

}  // namespace berth::mpi
