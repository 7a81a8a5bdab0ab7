#include "runtime/mpi/io/two_phase.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/mpi/io/agreement.hpp"
#include "runtime/mpi/io/independent.hpp"

// In each round, each rank collects and writes one window of the file.
namespace berth::runtime::mpi::io {
namespace {

// From this length on, a run's own system call costs less than moving it to another rank.
constexpr std::size_t long_run = 16384;
constexpr MPI_Offset nowhere = std::numeric_limits<MPI_Offset>::max();

struct Intent {
  Footprint footprint;
  std::size_t length;
  FileHints hints;
};

// The size of a window. Nothing if each rank does best to write its own data.
std::optional<MPI_Offset> window_for(std::vector<Intent> intents) {
  const FileHints hints = intents.front().hints;
  const std::size_t ranks = intents.size();
  std::erase_if(intents, [](const Intent& intent) { return intent.length == 0; });
  std::ranges::sort(intents, {}, [](const Intent& intent) { return intent.footprint.range.begin; });
  MPI_Offset end = 0;
  std::size_t runs = 0;
  std::size_t length = 0;
  bool interleaved = false;
  for (const Intent& intent : intents) {
    if (!intent.footprint.ascending) return std::nullopt;
    interleaved = interleaved || intent.footprint.range.begin < end;
    end = std::max(end, intent.footprint.range.end);
    runs += intent.footprint.runs;
    length += intent.length;
  }
  if (!hints.collective_buffering || !interleaved || length / runs >= long_run) return std::nullopt;
  const std::size_t span = Range{intents.front().footprint.range.begin, end}.size();
  // Data that is spread thinly would take a round for every few runs.
  if (span / runs >= hints.cb_buffer_size / 4 && span / runs >= long_run) return std::nullopt;
  return static_cast<MPI_Offset>(std::min(hints.cb_buffer_size, (span / ranks / long_run + 1) * long_run));
}

// A parcel is what one rank has for one window: for each run, this and then its data.
struct RunHeader {
  std::uint32_t start;
  std::uint32_t length;
};
using Parcel = std::vector<std::byte>;

Parcel parcel_of(const View& view, Stretch stretch, const Data& data, std::size_t offset, MPI_Offset window) {
  std::vector<std::byte> packed(stretch.length);
  data.pack(offset, packed.data(), packed.size());
  const std::byte* next = packed.data();
  Parcel parcel;
  view.for_each_run(stretch, [&](Range run) {
    const RunHeader header{static_cast<std::uint32_t>(run.begin - window),
                           static_cast<std::uint32_t>(run.size())};
    const std::size_t end = parcel.size();
    parcel.resize(end + sizeof header + header.length);
    std::memcpy(&parcel[end], &header, sizeof header);
    copy_bytes(&parcel[end + sizeof header], next, header.length);
    next += header.length;
  });
  return parcel;
}

// Returns the parcels for this rank, end to end.
Parcel trade(const std::vector<Parcel>& parcels, Comm& comm) {
  Blocks outgoing;
  std::vector<std::size_t> sizes;
  sizes.reserve(parcels.size());
  for (const Parcel& parcel : parcels) sizes.push_back(outgoing.emplace_back(bytes_in(parcel)).size());
  std::vector<std::size_t> expected(sizes.size());
  alltoallv(blocks_of(bytes_of(sizes.front()), sizes.size()),
            blocks_of(bytes_of(expected.front()), sizes.size()), comm);

  Parcel received(std::reduce(expected.begin(), expected.end()));
  Blocks incoming;
  std::byte* next = received.data();
  for (const std::size_t size : expected)
    incoming.push_back(raw_data(std::exchange(next, next + size), size));
  alltoallv(outgoing, incoming, comm);
  return received;
}

// Only the bytes that some rank has sent are written.
void write_window(const File& file, Range window, const Parcel& parcels) {
  if (parcels.empty()) return;
  std::vector<std::byte> bytes(window.size());
  std::string filled(window.size(), 0);
  RunHeader header{};
  for (std::size_t next = 0; next < parcels.size(); next += sizeof header + header.length) {
    std::memcpy(&header, &parcels[next], sizeof header);
    copy_bytes(&bytes[header.start], &parcels[next + sizeof header], header.length);
    std::memset(&filled[header.start], 1, header.length);
  }
  std::optional<PosixFile::Lock> lock;
  if (file.always_locks) lock.emplace(*file.posix, Way::write, window);
  for (std::size_t start = filled.find('\1'); start != std::string::npos;) {
    const std::size_t end = std::min(filled.find('\0', start), filled.size());
    file.posix->write(window.begin + static_cast<MPI_Offset>(start), {&bytes[start], end - start});
    start = filled.find('\1', end);
  }
}

}  // namespace

void write_together(File& file, Stretch stretch, const Data& data) {
  // An atomic write must be made whole, under one lock.
  const auto size = file.atomic || file.comm.size() == 1
                        ? std::nullopt
                        : window_for(allgather_values(
                              Intent{file.view.footprint(stretch), stretch.length, file.hints}, file.comm));
  if (!size) return write_stretch(file, stretch, data);

  Stretch left = stretch;
  Range own;
  Parcel received;
  while (true) {
    // A round starts at the first byte that is still to be written.
    MPI_Offset window = std::ranges::min(results_of(file.comm, [&] {
      write_window(file, own, received);
      return left.length > 0 ? file.view.offset_of(left.start) : nowhere;
    }));
    if (window == nowhere) return;
    std::vector<Parcel> parcels;
    for (int rank = 0; rank < file.comm.size(); ++rank) {
      const MPI_Offset end = window + std::min(*size, nowhere - window);
      const Stretch part = file.view.before(end, left);
      parcels.push_back(parcel_of(file.view, part, data, part.start - stretch.start, window));
      left = {part.end(), left.length - part.length};
      if (rank == file.comm.rank) own = {window, end};
      window = end;
    }
    received = trade(parcels, file.comm);
  }
}

}  // namespace berth::runtime::mpi::io
