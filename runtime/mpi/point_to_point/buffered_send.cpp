#include "runtime/mpi/api.hpp"

// The calls for the buffers of MPI_Bsend. A process, a communicator and a session can each have one.
namespace berth::runtime::mpi {
namespace {

void detach_from(SendBuffer& buffer, void*& address, MPI_Count& size) {
  const SendBuffer::Attachment attachment = buffer.detach();
  address = attachment.address;
  size = static_cast<MPI_Count>(attachment.size);
}

}  // namespace

void api::buffer_attach(void* address, MPI_Count size) { world().send_buffer.attach(address, size); }
void api::buffer_detach(void*& address, MPI_Count& size) { detach_from(world().send_buffer, address, size); }
void api::buffer_flush() { world().send_buffer.flush(); }
void api::buffer_iflush(MPI_Request& request) { request = world().send_buffer.start_flush(); }

void api::comm_attach_buffer(Comm& comm, void* address, MPI_Count size) {
  comm.send_buffer.attach(address, size);
}

void api::comm_detach_buffer(Comm& comm, void*& address, MPI_Count& size) {
  detach_from(comm.send_buffer, address, size);
}

void api::comm_flush_buffer(Comm& comm) { comm.send_buffer.flush(); }
void api::comm_iflush_buffer(Comm& comm, MPI_Request& request) { request = comm.send_buffer.start_flush(); }

void api::session_attach_buffer(Session& session, void* address, MPI_Count size) {
  session.send_buffer.attach(address, size);
}

void api::session_detach_buffer(Session& session, void*& address, MPI_Count& size) {
  detach_from(session.send_buffer, address, size);
}

void api::session_flush_buffer(Session& session) { session.send_buffer.flush(); }

void api::session_iflush_buffer(Session& session, MPI_Request& request) {
  request = session.send_buffer.start_flush();
}

}  // namespace berth::runtime::mpi
