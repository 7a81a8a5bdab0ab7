#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/status.hpp"
#include "runtime/mpi/io/agreement.hpp"
#include "runtime/mpi/io/independent.hpp"
#include "runtime/mpi/io/two_phase.hpp"

// Reading and writing. Every call has moved its data when it returns, and tells how many bytes of memory that
// was.
namespace berth::runtime::mpi {
namespace io {
namespace {

// One read or write that has been checked, and lacks only its place.
class Access {
 public:
  Access(File& file, Way way, const UncheckedData& buffer)
      : file_(file),
        way_(way),
        data_(buffer.checked()),
        type_(buffer.type),
        conversion_(file.view.representation().conversion),
        length_(conversion_ != nullptr ? data_.count * conversion_->size_of(*data_.type) : data_.size()) {
    file.check_allows(way);
    if (length_ % file.view.etype_size() != 0)
      reject(MPI_ERR_TYPE, "the data's size", static_cast<long>(length_),
             "which is no whole number of etypes");
    if (conversion_ == nullptr) return;
    encoded_.resize(length_);
    if (way == Way::write) conversion_->encode(data_, type_, encoded_);
  }

  MPI_Offset etypes() const { return static_cast<MPI_Offset>(length_ / file_.view.etype_size()); }

  void place_at(MPI_Offset position) { stretch_ = file_.view.stretch_at(position, length_); }

  std::size_t alone() {
    if (way_ == Way::write) return write(write_stretch);
    const std::size_t length = read_stretch(file_, stretch_, in_file());
    return conversion_ != nullptr ? conversion_->decode({encoded_.data(), length}, data_, type_) : length;
  }

  template <class Writer>
  std::size_t write(Writer writer) {
    writer(file_, stretch_, in_file());
    return stretch_.length > 0 ? data_.size() : 0;
  }

 private:
  Data in_file() const { return conversion_ != nullptr ? bytes_in(encoded_) : data_; }

  File& file_;
  Way way_;
  Data data_;
  MPI_Datatype type_;
  const Conversion* conversion_;
  // In the file.
  std::size_t length_;
  std::vector<std::byte> encoded_;
  Stretch stretch_;
};

// An explicit offset, or this rank's pointer.
using Place = std::optional<MPI_Offset>;
constexpr Place own_pointer;

Access placed(File& file, Way way, Place place, const UncheckedData& buffer) {
  file.check_not_sequential();
  Access access(file, way, buffer);
  access.place_at(place.value_or(file.position));
  return access;
}

std::size_t move_alone(File& file, Way way, Place place, const UncheckedData& buffer) {
  Access access = placed(file, way, place, buffer);
  if (!place) file.position += access.etypes();
  return access.alone();
}

std::size_t read(File& file, Place place, const UncheckedData& buffer) {
  return move_alone(file, Way::read, place, buffer);
}
std::size_t write(File& file, Place place, const UncheckedData& buffer) {
  return move_alone(file, Way::write, place, buffer);
}

void check_no_split(const File& file) {
  if (file.split)
    throw Failure(MPI_ERR_IO, "a split collective on " + file.name + " has begun and not ended");
}

// Ranks read by themselves: reading through holes already makes the calls few.
std::size_t read_all(File& file, Place place, const UncheckedData& buffer) {
  check_no_split(file);
  return read(file, place, buffer);
}

std::size_t write_all(File& file, Place place, const UncheckedData& buffer) {
  std::optional<Access> access;
  on_all_ranks(file.comm, [&] {
    check_no_split(file);
    access.emplace(placed(file, Way::write, place, buffer));
  });
  if (!place) file.position += access->etypes();
  return access->write(write_together);
}

std::size_t move_shared(File& file, Way way, const UncheckedData& buffer) {
  Access access(file, way, buffer);
  access.place_at(file.shared->advance(access.etypes()));
  return access.alone();
}

std::size_t move_in_order(File& file, Way way, const UncheckedData& buffer) {
  std::optional<Access> access;
  const std::vector<MPI_Offset> lengths = results_of(file.comm, [&] {
    check_no_split(file);
    return access.emplace(file, way, buffer).etypes();
  });
  const MPI_Offset start = file.shared->settle(file.comm);
  file.shared->shift(std::reduce(lengths.begin(), lengths.end()));
  access->place_at(std::reduce(lengths.begin(), lengths.begin() + file.comm.rank, start));
  return access->alone();
}

void report(MPI_Status* status, std::size_t bytes) { set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, bytes); }

void end_split(File& file, MPI_Status* status) {
  if (!file.split) throw Failure(MPI_ERR_IO, "no split collective on " + file.name + " has begun");
  report(status, *file.split);
  file.split.reset();
}

}  // namespace
}  // namespace io

void api::file_read_at(File& file, MPI_Offset offset, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::read(file, offset, buffer));
}

void api::file_write_at(File& file, MPI_Offset offset, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::write(file, offset, buffer));
}

void api::file_read(File& file, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::read(file, io::own_pointer, buffer));
}

void api::file_write(File& file, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::write(file, io::own_pointer, buffer));
}

void api::file_read_shared(File& file, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::move_shared(file, io::Way::read, buffer));
}

void api::file_write_shared(File& file, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::move_shared(file, io::Way::write, buffer));
}

void api::file_read_at_all(File& file, MPI_Offset offset, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::read_all(file, offset, buffer));
}

void api::file_write_at_all(File& file, MPI_Offset offset, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::write_all(file, offset, buffer));
}

void api::file_read_all(File& file, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::read_all(file, io::own_pointer, buffer));
}

void api::file_write_all(File& file, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::write_all(file, io::own_pointer, buffer));
}

void api::file_read_ordered(File& file, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::move_in_order(file, io::Way::read, buffer));
}

void api::file_write_ordered(File& file, const UncheckedData& buffer, MPI_Status* status) {
  io::report(status, io::move_in_order(file, io::Way::write, buffer));
}

// The nonblocking collectives may not wait for other ranks, so they trade no data.
void api::file_iread_at_all(File& file, MPI_Offset offset, const UncheckedData& buffer,
                            MPI_Request& request) {
  request = finished_request(io::read(file, offset, buffer));
}

void api::file_iwrite_at_all(File& file, MPI_Offset offset, const UncheckedData& buffer,
                             MPI_Request& request) {
  request = finished_request(io::write(file, offset, buffer));
}

void api::file_iread_all(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::read(file, io::own_pointer, buffer));
}

void api::file_iwrite_all(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::write(file, io::own_pointer, buffer));
}

void api::file_iread_at(File& file, MPI_Offset offset, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::read(file, offset, buffer));
}

void api::file_iwrite_at(File& file, MPI_Offset offset, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::write(file, offset, buffer));
}

void api::file_iread(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::read(file, io::own_pointer, buffer));
}

void api::file_iwrite(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::write(file, io::own_pointer, buffer));
}

void api::file_iread_shared(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::move_shared(file, io::Way::read, buffer));
}

void api::file_iwrite_shared(File& file, const UncheckedData& buffer, MPI_Request& request) {
  request = finished_request(io::move_shared(file, io::Way::write, buffer));
}

void api::file_read_at_all_begin(File& file, MPI_Offset offset, const UncheckedData& buffer) {
  file.split = io::read_all(file, offset, buffer);
}

void api::file_write_at_all_begin(File& file, MPI_Offset offset, const UncheckedData& buffer) {
  file.split = io::write_all(file, offset, buffer);
}

void api::file_read_all_begin(File& file, const UncheckedData& buffer) {
  file.split = io::read_all(file, io::own_pointer, buffer);
}

void api::file_write_all_begin(File& file, const UncheckedData& buffer) {
  file.split = io::write_all(file, io::own_pointer, buffer);
}

void api::file_read_ordered_begin(File& file, const UncheckedData& buffer) {
  file.split = io::move_in_order(file, io::Way::read, buffer);
}

void api::file_write_ordered_begin(File& file, const UncheckedData& buffer) {
  file.split = io::move_in_order(file, io::Way::write, buffer);
}

void api::file_read_at_all_end(File& file, void* /*buffer*/, MPI_Status* status) {
  io::end_split(file, status);
}

void api::file_write_at_all_end(File& file, const void* /*buffer*/, MPI_Status* status) {
  io::end_split(file, status);
}

void api::file_read_all_end(File& file, void* /*buffer*/, MPI_Status* status) { io::end_split(file, status); }

void api::file_write_all_end(File& file, const void* /*buffer*/, MPI_Status* status) {
  io::end_split(file, status);
}

void api::file_read_ordered_end(File& file, void* /*buffer*/, MPI_Status* status) {
  io::end_split(file, status);
}

void api::file_write_ordered_end(File& file, const void* /*buffer*/, MPI_Status* status) {
  io::end_split(file, status);
}

}  // namespace berth::runtime::mpi
