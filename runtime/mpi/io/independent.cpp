#include "runtime/mpi/io/independent.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace berth::runtime::mpi::io {
namespace {

// No temporary buffer is larger than this.
constexpr std::size_t max_staged = std::size_t{4} << 20;
// Copying this much costs about as much as a system call does.
constexpr MPI_Offset max_hole = 8192;

// Reads runs of a file by ROMIO's data sieving. Runs that lie close together are read with one system call,
// holes and all, and then copied out.
class DataSieve {
 public:
  DataSieve(const PosixFile& file, std::byte* memory) : file_(file), memory_(memory) {}

  void add(FileRange run) {
    if (!runs_.empty() && (run.begin < runs_.back().end || run.begin - runs_.back().end > max_hole ||
                           FileRange{runs_.front().begin, run.end}.size() > max_staged)) {
      read_runs();
    }
    if (!at_end_) runs_.push_back(run);
  }

  // Returns the bytes read.
  std::size_t finish() {
    if (!runs_.empty()) read_runs();
    return done_;
  }

 private:
  void read_runs() {
    const FileRange whole{runs_.front().begin, runs_.back().end};
    const bool direct = runs_.size() == 1;
    if (!direct) staged_.resize(whole.size());
    const std::size_t length =
        file_.read(whole.begin, {direct ? memory_ + done_ : staged_.data(), whole.size()});
    for (const FileRange run : runs_) {
      const std::size_t start = FileRange{whole.begin, run.begin}.size();
      if (start >= length) break;
      const std::size_t part = std::min(run.size(), length - start);
      if (!direct) copy_bytes(memory_ + done_, &staged_[start], part);
      done_ += part;
    }
    at_end_ = length < whole.size();
    runs_.clear();
  }

  const PosixFile& file_;
  std::byte* memory_;
  std::size_t done_ = 0;
  bool at_end_ = false;
  std::vector<FileRange> runs_;
  std::vector<std::byte> staged_;
};

std::size_t read_packed(const File& file, ViewRange view_range, std::byte* packed) {
  DataSieve sieve(*file.posix, packed);
  file.view.for_each_run(view_range, [&](FileRange run) { sieve.add(run); });
  return sieve.finish();
}

// Holes are never written back, since another process may be writing to them.
void write_packed(const File& file, ViewRange view_range, const std::byte* packed) {
  file.view.for_each_run(view_range, [&](FileRange run) {
    file.posix->write(run.begin, {packed, run.size()});
    packed += run.size();
  });
}

std::optional<PosixFile::Lock> lock_if_needed(const File& file, Direction direction, ViewRange view_range) {
  if (view_range.length == 0 || !(file.atomic || file.always_locks)) return std::nullopt;
  return std::optional<PosixFile::Lock>(std::in_place, *file.posix, direction,
                                        file.view.file_extent(view_range).range);
}

}  // namespace

std::size_t read_independent(const File& file, ViewRange view_range, const Data& data) {
  const auto lock = lock_if_needed(file, Direction::read, view_range);
  if (data.type->dense) return read_packed(file, view_range, data.dense_at(0));
  std::vector<std::byte> staged(std::min(view_range.length, max_staged));
  std::size_t done = 0;
  while (done < view_range.length) {
    const std::size_t length = read_packed(
        file, {view_range.start + done, std::min(staged.size(), view_range.length - done)}, staged.data());
    data.unpack(done, staged.data(), length);
    done += length;
    if (length < staged.size()) break;
  }
  return done;
}

void write_independent(const File& file, ViewRange view_range, const Data& data) {
  const auto lock = lock_if_needed(file, Direction::write, view_range);
  if (data.type->dense) return write_packed(file, view_range, data.dense_at(0));
  std::vector<std::byte> staged(std::min(view_range.length, max_staged));
  for (std::size_t done = 0; done < view_range.length; done += staged.size()) {
    const std::size_t length = std::min(staged.size(), view_range.length - done);
    data.pack(done, staged.data(), length);
    write_packed(file, {view_range.start + done, length}, staged.data());
  }
}

}  // namespace berth::runtime::mpi::io
