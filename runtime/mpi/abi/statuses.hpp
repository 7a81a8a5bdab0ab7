#pragma once

#include <boost/container/small_vector.hpp>
#include <type_traits>

#include "runtime/mpi/domains.hpp"

// Statuses at the boundary. The classes are used as temporaries, like those in arguments.hpp.
namespace berth::runtime::mpi::boundary {

inline bool is_wanted(const void* status) {
  return status != nullptr && address_of(status) != constant::MPI_STATUS_IGNORE;
}

// Copies the fields that the core has set.
inline void write_status(const Status& from, ::MPI_Status& to) {
  if (from.source) to.MPI_SOURCE = domain::Rank::to_program(*from.source);
  if (from.tag) to.MPI_TAG = domain::Tag::to_program(*from.tag);
  if (from.error) to.MPI_ERROR = *from.error == MPI_SUCCESS ? 0 : domain::ErrorCode::to_program(*from.error);
  if (from.bytes) set_count(to, *from.bytes);
  if (from.cancelled) set_cancelled(to, *from.cancelled);
}

class StatusResult {
 public:
  explicit StatusResult(::MPI_Status* status) : target_(is_wanted(status) ? status : nullptr) {}
  StatusResult(const StatusResult&) = delete;
  StatusResult& operator=(const StatusResult&) = delete;
  ~StatusResult() {
    if (target_ != nullptr) write_status(status_, *target_);
  }

  operator Status*() { return target_ != nullptr ? &status_ : nullptr; }

 private:
  ::MPI_Status* target_;
  Status status_;
};

class StatusResults {
 public:
  StatusResults(::MPI_Status* statuses, int count)
      : targets_(statuses),
        statuses_(is_wanted(statuses) && count > 0 ? static_cast<std::size_t>(count) : 0) {}
  StatusResults(const StatusResults&) = delete;
  StatusResults& operator=(const StatusResults&) = delete;
  ~StatusResults() {
    for (const Status& status : statuses_) write_status(status, *targets_++);
  }

  operator Status*() { return statuses_.empty() ? nullptr : statuses_.data(); }

 private:
  ::MPI_Status* targets_;
  boost::container::small_vector<Status, 64> statuses_;
};

// The public fields are not read. The core needs none of them, and MPI_ERROR is often uninitialized.
class GivenStatus {
 public:
  explicit GivenStatus(const ::MPI_Status* status) {
    if (is_wanted(status)) status_ = {.bytes = count_in(*status), .cancelled = is_cancelled(*status)};
  }

  operator const Status*() const { return status_.bytes ? &status_ : nullptr; }

 private:
  Status status_;
};

template <class ProgramStatus>
auto* field_of(ProgramStatus* status, int ::MPI_Status::*field) {
  return is_wanted(status) ? &(status->*field) : nullptr;
}

// In each ABI, a status has the same layout in C and in both of Fortran's forms.
template <class AnyStatus>
auto* opaque_status(AnyStatus* status) {
  using Byte = std::conditional_t<std::is_const_v<AnyStatus>, const std::byte, std::byte>;
  return is_wanted(status) ? reinterpret_cast<Byte*>(status) : nullptr;
}

}  // namespace berth::runtime::mpi::boundary
