#include "runtime/shmem/symmetric_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <boost/align/align_up.hpp>
#include <sstream>
#include <system_error>

#include "runtime/shmem/globals.hpp"

namespace berth::runtime::shmem {
namespace {

std::size_t whole_pages(std::size_t size) {
  return boost::alignment::align_up(size, static_cast<std::size_t>(::getpagesize()));
}

std::span<std::byte> reserve_addresses(std::size_t size) {
  void* const start = ::mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map the heap");
  return {static_cast<std::byte*>(start), size};
}

}  // namespace

SymmetricMemory::SymmetricMemory(Process& process, const shm::Segment& segment, std::size_t own_words,
                                 std::size_t heap_size)
    : heap_start_(whole_pages(own_words)), mappings_(static_cast<std::size_t>(process.pmi.size())) {
  const std::span globals = writable_globals();
  std::size_t common_heap = 0;
  std::size_t common_globals = 0;
  std::istringstream(process.pmi.bcast(
      "berth-shmem-sizes", std::to_string(heap_size) + " " + std::to_string(globals.size()), 0)) >>
      common_heap >> common_globals;
  if (common_heap != heap_size) fault_ = "SHMEM_SYMMETRIC_SIZE is not the same as on PE 0";
  if (common_globals != globals.size()) fault_ = "the program is not the same as on PE 0";

  const Offset heap_end = heap_start_ + whole_pages(common_heap);
  const std::size_t share = heap_end + common_globals;
  const std::vector<ProcessId>& here = process.machines.here;
  const std::size_t total = share * here.size();
  if (process.pmi.rank() == here.front()) memory_ = std::make_unique<shm::SharedMemory>(total);
  const auto offer = process.pmi.bcast_value(
      "berth-shmem-memory", memory_ ? process.memory_exchange.offer(*memory_, here.size() - 1) : 0,
      here.front());
  if (!memory_) memory_ = std::make_unique<shm::SharedMemory>(total, process.memory_exchange.take(offer));
  // A core dump would fill every page of every PE's heap.
  ::madvise(memory_->data(), total, MADV_DONTDUMP);
  for (std::size_t place = 0; place < here.size(); ++place)
    mappings_[static_cast<std::size_t>(here[place])] = {memory_->data() + place * share,
                                                        &segment.mailbox(here[place])};

  const auto own_offset = static_cast<std::size_t>(
      mappings_[static_cast<std::size_t>(process.pmi.rank())].memory - memory_->data());
  reserved_ = reserve_addresses(heap_end + max_alignment);
  own_ = {static_cast<std::byte*>(boost::alignment::align_up(reserved_.data(), max_alignment)), heap_end};
  memory_->map_over(own_.data(), own_offset, heap_end);
  if (fault_.empty()) share_globals(*memory_, own_offset + heap_end);

  address_map = {.first = reinterpret_cast<std::uintptr_t>(own_.data()),
                 .heap_end = heap_end,
                 .globals = reinterpret_cast<std::uintptr_t>(globals.data()),
                 .globals_size = globals.size(),
                 .mappings = mappings_.data(),
                 .pes = static_cast<unsigned>(mappings_.size())};
}

// The globals stay where they are, and so keep the rest of the shared memory from being freed.
SymmetricMemory::~SymmetricMemory() {
  address_map = {};
  ::madvise(heap().data(), heap().size(), MADV_REMOVE);
  ::munmap(reserved_.data(), reserved_.size());
}

}  // namespace berth::runtime::shmem
