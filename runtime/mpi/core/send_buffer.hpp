#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/mpi/messages/transfer.hpp"

namespace berth::runtime::mpi {

// Holds the messages of MPI_Bsend until they have gone. The buffer that the program attaches only sets the
// limit, and MPI_BUFFER_AUTOMATIC sets none. The copies are kept on the heap, so the program's space cannot
// become fragmented.
class SendBuffer {
 public:
  struct Attachment {
    void* address;
    std::size_t size;
  };

  bool is_attached() const { return attached_.has_value(); }
  void attach(void* address, MPI_Count size);
  // These two wait until the messages have gone.
  Attachment detach();
  void flush();
  // The request is complete when the messages that are here now have gone.
  MPI_Request start_flush() const;
  void send(const Data& data, const Envelope& envelope);

  struct Copy {
    std::vector<std::byte> bytes;
    std::optional<Transfer> transfer;
  };

 private:
  void forget_finished();

  std::optional<Attachment> attached_;
  std::vector<std::shared_ptr<Copy>> copies_;
  std::size_t used_ = 0;
};

// Returns the buffer of the communicator if it has one, or else that of its session, or else the process's.
SendBuffer& send_buffer_for(MPI_Comm handle);

}  // namespace berth::runtime::mpi
