#include "runtime/mpi/io/independent.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace berth::runtime::mpi::io {
namespace {

// The most that is held in any one buffer on the way.
constexpr std::size_t most_staged = std::size_t{4} << 20;
// Copying this much costs about as much as a system call does.
constexpr MPI_Offset longest_hole_read = 8192;

// Fills memory from runs of a file. Runs that lie close together are read at once, holes and all.
class Sieve {
 public:
  Sieve(const PosixFile& file, std::byte* memory) : file_(file), memory_(memory) {}

  void add(Range run) {
    if (!runs_.empty() && (run.begin < runs_.back().end || run.begin - runs_.back().end > longest_hole_read ||
                           Range{runs_.front().begin, run.end}.size() > most_staged)) {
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
    const Range whole{runs_.front().begin, runs_.back().end};
    const bool direct = runs_.size() == 1;
    if (!direct) staged_.resize(whole.size());
    const std::size_t length =
        file_.read(whole.begin, {direct ? memory_ + done_ : staged_.data(), whole.size()});
    for (const Range run : runs_) {
      const std::size_t start = Range{whole.begin, run.begin}.size();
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
  std::vector<Range> runs_;
  std::vector<std::byte> staged_;
};

std::size_t read_packed(const File& file, Stretch stretch, std::byte* packed) {
  Sieve sieve(*file.posix, packed);
  file.view.for_each_run(stretch, [&](Range run) { sieve.add(run); });
  return sieve.finish();
}

// Holes are never written back, since another process may be writing to them.
void write_packed(const File& file, Stretch stretch, const std::byte* packed) {
  file.view.for_each_run(stretch, [&](Range run) {
    file.posix->write(run.begin, {packed, run.size()});
    packed += run.size();
  });
}

std::optional<PosixFile::Lock> lock_if_needed(const File& file, Way way, Stretch stretch) {
  if (stretch.length == 0 || !(file.atomic || file.always_locks)) return std::nullopt;
  return std::optional<PosixFile::Lock>(std::in_place, *file.posix, way, file.view.footprint(stretch).range);
}

}  // namespace

std::size_t read_stretch(const File& file, Stretch stretch, const Data& data) {
  const auto lock = lock_if_needed(file, Way::read, stretch);
  if (data.type->dense) return read_packed(file, stretch, data.dense_at(0));
  std::vector<std::byte> staged(std::min(stretch.length, most_staged));
  std::size_t done = 0;
  while (done < stretch.length) {
    const std::size_t length = read_packed(
        file, {stretch.start + done, std::min(staged.size(), stretch.length - done)}, staged.data());
    data.unpack(done, staged.data(), length);
    done += length;
    if (length < staged.size()) break;
  }
  return done;
}

void write_stretch(const File& file, Stretch stretch, const Data& data) {
  const auto lock = lock_if_needed(file, Way::write, stretch);
  if (data.type->dense) return write_packed(file, stretch, data.dense_at(0));
  std::vector<std::byte> staged(std::min(stretch.length, most_staged));
  for (std::size_t done = 0; done < stretch.length; done += staged.size()) {
    const std::size_t length = std::min(staged.size(), stretch.length - done);
    data.pack(done, staged.data(), length);
    write_packed(file, {stretch.start + done, length}, staged.data());
  }
}

}  // namespace berth::runtime::mpi::io
