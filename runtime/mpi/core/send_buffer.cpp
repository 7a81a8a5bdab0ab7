#include "runtime/mpi/core/send_buffer.hpp"

#include <utility>

#include "runtime/mpi/core/arguments.hpp"

namespace berth::runtime::mpi {
namespace {

class BufferFlush final : public CompoundOperation {
 public:
  explicit BufferFlush(std::vector<std::shared_ptr<SendBuffer::Copy>> copies) : copies_(std::move(copies)) {}

  bool finished() const override {
    while (!copies_.empty() && copies_.back()->transfer->finished()) copies_.pop_back();
    return copies_.empty();
  }
  std::string awaited() const override { return describe_wait(*copies_.back()->transfer); }

 private:
  mutable std::vector<std::shared_ptr<SendBuffer::Copy>> copies_;
};

bool is_automatic(const void* address) { return address_of(address) == MPI_BUFFER_AUTOMATIC; }

}  // namespace

void SendBuffer::attach(void* address, MPI_Count size) {
  if (attached_) fail(MPI_ERR_BUFFER, "a buffer is attached already");
  attached_ = {address, is_automatic(address) ? 0 : checked_count(size, "size")};
}

SendBuffer::Attachment SendBuffer::detach() {
  flush();
  return std::exchange(attached_, std::nullopt).value_or(Attachment{nullptr, 0});
}

// It waits for a copy of the list, since another thread may send meanwhile.
void SendBuffer::flush() {
  const BufferFlush pending(copies_);
  world().progress.wait_until([&] { return pending.finished(); }, [&] { return pending.awaited(); });
  forget_finished();
}

MPI_Request SendBuffer::start_flush() const { return request_for(std::make_unique<BufferFlush>(copies_)); }

void SendBuffer::forget_finished() {
  std::erase_if(copies_, [this](const std::shared_ptr<Copy>& copy) {
    if (copy->transfer->finished()) used_ -= copy->bytes.size() + MPI_BSEND_OVERHEAD;
    return copy->transfer->finished();
  });
}

void SendBuffer::send(const Data& data, const Envelope& envelope) {
  if (envelope.peer == no_process) return;
  const std::size_t needed = data.size() + MPI_BSEND_OVERHEAD;
  const auto fits = [&] {
    return attached_ && (is_automatic(attached_->address) || used_ + needed <= attached_->size);
  };
  const auto fits_after_tidying = [&] {
    forget_finished();
    return fits();
  };
  if (!fits() && !world().progress.test(fits_after_tidying)) {
    reject(MPI_ERR_BUFFER, "the room needed", static_cast<long>(needed),
           "more than is left of MPI_Buffer_attach's");
  }
  if (world().protocol.try_send_eager(data, envelope)) return;

  // An automatic buffer is never full. Tidying only when the list is about to grow has a constant amortised
  // cost.
  if (copies_.size() == copies_.capacity()) {
    forget_finished();
    copies_.reserve(2 * copies_.size());
  }
  const auto copy = std::make_shared<Copy>(Copy{std::vector<std::byte>(data.size()), std::nullopt});
  data.pack(0, copy->bytes.data(), copy->bytes.size());
  copy->transfer.emplace(raw_data(copy->bytes.data(), copy->bytes.size()), envelope);
  copies_.push_back(copy);
  used_ += needed;
  world().protocol.start_send(*copy->transfer);
}

SendBuffer& send_buffer_for(MPI_Comm handle) {
  Comm* const comm = find_comm(handle);
  if (comm == nullptr) return world().send_buffer;
  if (comm->send_buffer.is_attached()) return comm->send_buffer;
  Session* const session = world().handles.sessions.find(comm->session);
  return session != nullptr && session->send_buffer.is_attached() ? session->send_buffer
                                                                  : world().send_buffer;
}

}  // namespace berth::runtime::mpi
