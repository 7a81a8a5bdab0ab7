#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <vector>

#include "runtime/mpi/messages/transfer.hpp"

namespace berth::runtime::mpi {

// Holds the messages of MPI_Bsend until they have gone. The buffer that the program attaches only sets the
// limit. The copies are kept on the heap, so the program's space cannot become fragmented.
class SendBuffer {
 public:
  struct Attachment {
    void* address;
    std::size_t size;
  };

  void attach(Attachment attachment);
  // Waits until the messages have gone.
  Attachment detach();
  void send(const Data& data, const Envelope& envelope);

 private:
  struct Copy {
    std::vector<std::byte> bytes;
    std::optional<Transfer> transfer;
  };

  void forget_finished();

  std::optional<Attachment> attached_;
  std::list<Copy> copies_;
  std::size_t used_ = 0;
};

}  // namespace berth::runtime::mpi
