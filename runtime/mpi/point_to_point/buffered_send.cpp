#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {

void api::buffer_attach(void* address, std::size_t size) { world().send_buffer.attach({address, size}); }

void api::buffer_detach(void*& address, int& size) {
  const SendBuffer::Attachment attachment = world().send_buffer.detach();
  address = attachment.address;
  size = static_cast<int>(attachment.size);
}

}  // namespace berth::runtime::mpi
