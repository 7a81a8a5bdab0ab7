#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/agreement.hpp"
#include "runtime/mpi/core/status.hpp"
#include "runtime/mpi/io/independent.hpp"
#include "runtime/mpi/io/two_phase.hpp"

// The calls that read and write. Each has moved its data when it returns. The helpers return how many bytes
// that was in memory, which is what the status reports.
namespace berth::runtime::mpi {
namespace io {
namespace {

// One read or write whose arguments have been checked. It still needs its position, from place_at().
class FileAccess {
 public:
  FileAccess(File& file, Direction direction, const UncheckedData& buffer)
      : file_(file),
        direction_(direction),
        data_(buffer.checked()),
        type_(buffer.type),
        conversion_(file.view.representation().conversion),
        length_(conversion_ != nullptr ? data_.count * conversion_->size_of(*data_.type) : data_.size()) {
    file.check_allows(direction);
    if (length_ % file.view.etype_size() != 0)
      reject(MPI_ERR_TYPE, "the data's size", static_cast<long>(length_),
             "which is no whole number of etypes");
    if (conversion_ == nullptr) return;
    encoded_.resize(length_);
    if (direction == Direction::write) conversion_->encode(data_, type_, encoded_);
  }

  MPI_Offset etypes() const { return static_cast<MPI_Offset>(length_ / file_.view.etype_size()); }

  void place_at(MPI_Offset position) { view_range_ = file_.view.range_at(position, length_); }

  std::size_t run_independently() {
    if (direction_ == Direction::write) return write(write_independent);
    const std::size_t length = read_independent(file_, view_range_, in_file());
    return conversion_ != nullptr ? conversion_->decode({encoded_.data(), length}, data_, type_) : length;
  }

  template <class Writer>
  std::size_t write(Writer writer) {
    writer(file_, view_range_, in_file());
    return view_range_.length > 0 ? data_.size() : 0;
  }

 private:
  Data in_file() const { return conversion_ != nullptr ? bytes_in(encoded_) : data_; }

  File& file_;
  Direction direction_;
  Data data_;
  MPI_Datatype type_;
  const Conversion* conversion_;
  // The length of the data in the file.
  std::size_t length_;
  std::vector<std::byte> encoded_;
  ViewRange view_range_;
};

// An explicit offset, or nothing for the individual file pointer.
using Position = std::optional<MPI_Offset>;
constexpr Position individual_pointer;

FileAccess placed(File& file, Direction direction, Position place, const UncheckedData& buffer) {
  file.check_not_sequential();
  FileAccess access(file, direction, buffer);
  access.place_at(place.value_or(file.position));
  return access;
}

std::size_t access_independently(File& file, Direction direction, Position place,
                                 const UncheckedData& buffer) {
  FileAccess access = placed(file, direction, place, buffer);
  if (!place) file.position += access.etypes();
  return access.run_independently();
}

std::size_t read(File& file, Position place, const UncheckedData& buffer) {
  return access_independently(file, Direction::read, place, buffer);
}
std::size_t write(File& file, Position place, const UncheckedData& buffer) {
  return access_independently(file, Direction::write, place, buffer);
}

void check_no_split(const File& file) {
  if (file.split)
    throw Failure(MPI_ERR_IO, "a split collective on " + file.name + " has begun and not ended");
}

// A collective read is done independently, because data sieving already keeps the system calls few.
std::size_t read_all(File& file, Position place, const UncheckedData& buffer) {
  check_no_split(file);
  return read(file, place, buffer);
}

std::size_t write_all(File& file, Position place, const UncheckedData& buffer) {
  std::optional<FileAccess> access;
  on_all_ranks(file.comm, [&] {
    check_no_split(file);
    access.emplace(placed(file, Direction::write, place, buffer));
  });
  if (!place) file.position += access->etypes();
  return access->write(write_two_phase);
}

std::size_t access_shared(File& file, Direction direction, const UncheckedData& buffer) {
  FileAccess access(file, direction, buffer);
  access.place_at(file.shared->advance(access.etypes()));
  return access.run_independently();
}

std::size_t access_ordered(File& file, Direction direction, const UncheckedData& buffer) {
  std::optional<FileAccess> access;
  const std::vector<MPI_Offset> lengths = results_of(file.comm, [&] {
    check_no_split(file);
    return access.emplace(file, direction, buffer).etypes();
  });
  const MPI_Offset start = file.shared->collective_position(file.comm);
  file.shared->shift(std::reduce(lengths.begin(), lengths.end()));
  access->place_at(std::reduce(lengths.begin(), lengths.begin() + file.comm.rank, start));
  return access->run_independently();
}

void report(Status* status, std::size_t bytes) { set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, bytes); }

void end_split(File& file, Status* status) {
  if (!file.split) throw Failure(MPI_ERR_IO, "no split collective on " + file.name + " has begun");
  report(status, *file.split);
  file.split.reset();
}

}  // namespace
}  // namespace io

void api::file_read_at(File& file, MPI_Offset offset, const UncheckedData& buffer, Status* status) {
  io::report(status, io::read(file, offset, buffer));
}

void api::file_write_at(File& file, MPI_Offset offset, const UncheckedData& buffer, Status* status) {
  io::report(status, io::write(file, offset, buffer));
}

void api::file_read(File& file, const UncheckedData& buffer, Status* status) {
  io::report(status, io::read(file, io::individual_pointer, buffer));
}

void api::file_write(File& file, const UncheckedData& buffer, Status* status) {
  io::report(status, io::write(file, io::individual_pointer, buffer));
}

void api::file_read_shared(File& file, const UncheckedData& buffer, Status* status) {
  io::report(status, io::access_shared(file, io::Direction::read, buffer));
}

void api::file_write_shared(File& file, const UncheckedData& buffer, Status* status) {
  io::report(status, io::access_shared(file, io::Direction::write, buffer));
}

void api::file_read_at_all(File& file, MPI_Offset offset, const UncheckedData& buffer, Status* status) {
  io::report(status, io::read_all(file, offset, buffer));
}

void api::file_write_at_all(File& file, MPI_Offset offset, const UncheckedData& buffer, Status* status) {
  io::report(status, io::write_all(file, offset, buffer));
}

void api::file_read_all(File& file, const UncheckedData& buffer, Status* status) {
  io::report(status, io::read_all(file, io::individual_pointer, buffer));
}

void api::file_write_all(File& file, const UncheckedData& buffer, Status* status) {
  io::report(status, io::write_all(file, io::individual_pointer, buffer));
}

void api::file_read_ordered(File& file, const UncheckedData& buffer, Status* status) {
  io::report(status, io::access_ordered(file, io::Direction::read, buffer));
}

void api::file_write_ordered(File& file, const UncheckedData& buffer, Status* status) {
  io::report(status, io::access_ordered(file, io::Direction::write, buffer));
}

// The nonblocking collectives may not wait for other ranks, so they are done independently.
void api::file_iread_at_all(File& file, MPI_Offset offset, const UncheckedData& buffer,
                            MPI_Request& request) {
  request = finished_request(io::read(file, offset, buffer));
}

void api::file_iwrite_at_all(File& file, MPI_Offset offset, const UncheckedData& buffer,
                             MPI_Request& request) {
  request = finished_request(io::write(file, offset, buffer));
}

void api::file_iread_all(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::read(file, io::individual_pointer, buffer));
}

void api::file_iwrite_all(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::write(file, io::individual_pointer, buffer));
}

void api::file_iread_at(File& file, MPI_Offset offset, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::read(file, offset, buffer));
}

void api::file_iwrite_at(File& file, MPI_Offset offset, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::write(file, offset, buffer));
}

void api::file_iread(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::read(file, io::individual_pointer, buffer));
}

void api::file_iwrite(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::write(file, io::individual_pointer, buffer));
}

void api::file_iread_shared(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::access_shared(file, io::Direction::read, buffer));
}

void api::file_iwrite_shared(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::access_shared(file, io::Direction::write, buffer));
}

void api::file_read_at_all_begin(File& file, MPI_Offset offset, const UncheckedData& buffer) {
  file.split = io::read_all(file, offset, buffer);
}

void api::file_write_at_all_begin(File& file, MPI_Offset offset, const UncheckedData& buffer) {
  file.split = io::write_all(file, offset, buffer);
}

void api::file_read_all_begin(File& file, const UncheckedData& buffer) {
  file.split = io::read_all(file, io::individual_pointer, buffer);
}

void api::file_write_all_begin(File& file, const UncheckedData& buffer) {
  file.split = io::write_all(file, io::individual_pointer, buffer);
}

void api::file_read_ordered_begin(File& file, const UncheckedData& buffer) {
  file.split = io::access_ordered(file, io::Direction::read, buffer);
}

void api::file_write_ordered_begin(File& file, const UncheckedData& buffer) {
  file.split = io::access_ordered(file, io::Direction::write, buffer);
}

void api::file_read_at_all_end(File& file, void* /*buffer*/, Status* status) { io::end_split(file, status); }

void api::file_write_at_all_end(File& file, const void* /*buffer*/, Status* status) {
  io::end_split(file, status);
}

void api::file_read_all_end(File& file, void* /*buffer*/, Status* status) { io::end_split(file, status); }

void api::file_write_all_end(File& file, const void* /*buffer*/, Status* status) {
  io::end_split(file, status);
}

void api::file_read_ordered_end(File& file, void* /*buffer*/, Status* status) { io::end_split(file, status); }

void api::file_write_ordered_end(File& file, const void* /*buffer*/, Status* status) {
  io::end_split(file, status);
}

}  // namespace berth::runtime::mpi
