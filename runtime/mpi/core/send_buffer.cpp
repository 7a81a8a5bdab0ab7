#include "runtime/mpi/core/send_buffer.hpp"

#include <utility>

#include "runtime/mpi/core/arguments.hpp"

namespace berth::runtime::mpi {

void SendBuffer::attach(Attachment attachment) {
  if (attached_) fail(MPI_ERR_BUFFER, "a buffer is attached already");
  attached_ = attachment;
}

SendBuffer::Attachment SendBuffer::detach() {
  for (const Copy& copy : copies_) world().progress.wait(*copy.transfer);
  forget_finished();
  return std::exchange(attached_, std::nullopt).value_or(Attachment{nullptr, 0});
}

void SendBuffer::forget_finished() {
  copies_.remove_if([this](const Copy& copy) {
    if (copy.transfer->finished()) used_ -= copy.bytes.size() + MPI_BSEND_OVERHEAD;
    return copy.transfer->finished();
  });
}

void SendBuffer::send(const Data& data, const Envelope& envelope) {
  if (envelope.peer == no_process) return;
  const std::size_t needed = data.size() + MPI_BSEND_OVERHEAD;
  const auto fits = [&] { return attached_ && used_ + needed <= attached_->size; };
  const auto fits_after_tidying = [&] {
    forget_finished();
    return fits();
  };
  if (!fits() && !world().progress.test(fits_after_tidying)) {
    reject(MPI_ERR_BUFFER, "the room needed", static_cast<long>(needed),
           "more than is left of MPI_Buffer_attach's");
  }
  if (world().protocol.try_send_eager(data, envelope)) return;

  std::vector<std::byte> bytes(data.size());
  data.pack(0, bytes.data(), bytes.size());
  Copy& copy = copies_.emplace_back(Copy{std::move(bytes), std::nullopt});
  used_ += needed;
  world().protocol.start_send(
      copy.transfer.emplace(raw_data(copy.bytes.data(), copy.bytes.size()), envelope));
}

}  // namespace berth::runtime::mpi
