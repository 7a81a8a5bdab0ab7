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

#include "runtime/mpi/collectives/agreement.hpp"
#include "runtime/mpi/io/independent.hpp"

// Every rank is an aggregator. In each round it collects and writes one file domain, which is a range of the
// file that no other rank writes to in this call.
namespace berth::runtime::mpi::io {
namespace {

// From this length on, a run's own system call costs less than moving it to another rank.
constexpr std::size_t long_run = 16384;
constexpr MPI_Offset nowhere = std::numeric_limits<MPI_Offset>::max();

// What one rank is about to write.
struct PlannedWrite {
  FileExtent file_extent;
  std::size_t length;
  FileHints hints;
};

// Returns the size of a file domain, or nothing if each rank does best to write its own data.
std::optional<MPI_Offset> domain_size_for(std::vector<PlannedWrite> writes) {
  const FileHints hints = writes.front().hints;
  const std::size_t ranks = writes.size();
  std::erase_if(writes, [](const PlannedWrite& planned) { return planned.length == 0; });
  std::ranges::sort(writes, {}, [](const PlannedWrite& planned) { return planned.file_extent.range.begin; });
  MPI_Offset end = 0;
  std::size_t runs = 0;
  std::size_t length = 0;
  bool interleaved = false;
  for (const PlannedWrite& planned : writes) {
    if (!planned.file_extent.ascending) return std::nullopt;
    interleaved = interleaved || planned.file_extent.range.begin < end;
    end = std::max(end, planned.file_extent.range.end);
    runs += planned.file_extent.runs;
    length += planned.length;
  }
  if (!hints.collective_buffering || !interleaved || length / runs >= long_run) return std::nullopt;
  const std::size_t span = FileRange{writes.front().file_extent.range.begin, end}.size();
  // Data that is spread thinly would take a round for every few runs.
  if (span / runs >= hints.cb_buffer_size / 4 && span / runs >= long_run) return std::nullopt;
  return static_cast<MPI_Offset>(std::min(hints.cb_buffer_size, (span / ranks / long_run + 1) * long_run));
}

// A batch is what one rank has for one file domain. For each run it holds this header, and then the data.
struct RunHeader {
  std::uint32_t start;
  std::uint32_t length;
};
using Batch = std::vector<std::byte>;

Batch batch_of(const View& view, ViewRange view_range, const Data& data, std::size_t offset,
               MPI_Offset domain) {
  std::vector<std::byte> packed(view_range.length);
  data.pack(offset, packed.data(), packed.size());
  const std::byte* next = packed.data();
  Batch batch;
  view.for_each_run(view_range, [&](FileRange run) {
    const RunHeader header{static_cast<std::uint32_t>(run.begin - domain),
                           static_cast<std::uint32_t>(run.size())};
    const std::size_t end = batch.size();
    batch.resize(end + sizeof header + header.length);
    std::memcpy(&batch[end], &header, sizeof header);
    copy_bytes(&batch[end + sizeof header], next, header.length);
    next += header.length;
  });
  return batch;
}

// Sends each rank its batch, and returns the batches for this rank, end to end.
Batch exchange_batches(const std::vector<Batch>& batches, Comm& comm) {
  Blocks outgoing;
  std::vector<std::size_t> sizes;
  sizes.reserve(batches.size());
  for (const Batch& batch : batches) sizes.push_back(outgoing.emplace_back(bytes_in(batch)).size());
  std::vector<std::size_t> expected(sizes.size());
  alltoallv(blocks_of(bytes_of(sizes.front()), sizes.size()),
            blocks_of(bytes_of(expected.front()), sizes.size()), comm);

  Batch received(std::reduce(expected.begin(), expected.end()));
  Blocks incoming;
  std::byte* next = received.data();
  for (const std::size_t size : expected)
    incoming.push_back(raw_data(std::exchange(next, next + size), size));
  alltoallv(outgoing, incoming, comm);
  return received;
}

// Only the bytes that some rank has sent are written.
void write_domain(const File& file, FileRange domain, const Batch& batches) {
  if (batches.empty()) return;
  std::vector<std::byte> bytes(domain.size());
  std::string filled(domain.size(), 0);
  RunHeader header{};
  for (std::size_t next = 0; next < batches.size(); next += sizeof header + header.length) {
    std::memcpy(&header, &batches[next], sizeof header);
    copy_bytes(&bytes[header.start], &batches[next + sizeof header], header.length);
    std::memset(&filled[header.start], 1, header.length);
  }
  std::optional<PosixFile::Lock> lock;
  if (file.always_locks) lock.emplace(*file.posix, Direction::write, domain);
  for (std::size_t start = filled.find('\1'); start != std::string::npos;) {
    const std::size_t end = std::min(filled.find('\0', start), filled.size());
    file.posix->write(domain.begin + static_cast<MPI_Offset>(start), {&bytes[start], end - start});
    start = filled.find('\1', end);
  }
}

}  // namespace

void write_two_phase(File& file, ViewRange view_range, const Data& data) {
  // An atomic write must be made whole, under one lock.
  const auto size =
      file.atomic || file.comm.size() == 1
          ? std::nullopt
          : domain_size_for(allgather_values(
                PlannedWrite{file.view.file_extent(view_range), view_range.length, file.hints}, file.comm));
  if (!size) return write_independent(file, view_range, data);

  ViewRange left = view_range;
  FileRange own;
  Batch received;
  while (true) {
    // A round starts at the first byte that is still to be written.
    MPI_Offset domain = std::ranges::min(results_of(file.comm, [&] {
      write_domain(file, own, received);
      return left.length > 0 ? file.view.offset_of(left.start) : nowhere;
    }));
    if (domain == nowhere) return;
    std::vector<Batch> batches;
    for (int rank = 0; rank < file.comm.size(); ++rank) {
      const MPI_Offset end = domain + std::min(*size, nowhere - domain);
      const ViewRange part = file.view.before(end, left);
      batches.push_back(batch_of(file.view, part, data, part.start - view_range.start, domain));
      left = {part.end(), left.length - part.length};
      if (rank == file.comm.rank) own = {domain, end};
      domain = end;
    }
    received = exchange_batches(batches, file.comm);
  }
}

}  // namespace berth::runtime::mpi::io
