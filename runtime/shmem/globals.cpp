#include "runtime/shmem/globals.hpp"

#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace berth::runtime::shmem {
namespace {

using Pages = std::span<std::byte>;

struct Image {
  std::vector<Pages> writable;
  std::vector<Pages> constant;
};

Pages pages_between(std::uintptr_t start, std::uintptr_t end) {
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  start = start / page * page;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<std::byte*>(start), (end + page - 1) / page * page - start};
}

Image image_of(const dl_phdr_info& program) {
  const std::span headers(program.dlpi_phdr, program.dlpi_phnum);
  // The loader makes the start of the writable part read-only.
  const auto relro = std::ranges::find(headers, ElfW(Word){PT_GNU_RELRO}, &ElfW(Phdr)::p_type);
  const std::uintptr_t fixed_end =
      relro == headers.end() ? 0 : program.dlpi_addr + relro->p_vaddr + relro->p_memsz;
  Image found;
  for (const auto& header : headers) {
    if (header.p_type != PT_LOAD) continue;
    const std::uintptr_t start = program.dlpi_addr + header.p_vaddr;
    const std::uintptr_t end = start + header.p_memsz;
    const std::uintptr_t middle = (header.p_flags & PF_W) != 0 ? std::clamp(fixed_end, start, end) : end;
    if (start < middle) found.constant.push_back(pages_between(start, middle));
    if (middle < end) found.writable.push_back(pages_between(middle, end));
  }
  return found;
}

// The image is never freed, since exit handlers may fork.
const Image& image() {
  static const Image* const program = [] {
    auto* const found = new Image;
    // The program comes first.
    ::dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t /*size*/, void* result) {
          *static_cast<Image*>(result) = image_of(*info);
          return 1;
        },
        found);
    return found;
  }();
  return *program;
}

// Copies only the words that are not zero, so that a large array that is still empty takes no memory. It also
// reads the gaps between variables, which AddressSanitizer would object to.
[[gnu::no_sanitize_address]] void copy_into_zeroes(Pages from, std::byte* to) {
  const auto* const words = reinterpret_cast<const std::uint64_t*>(from.data());
  for (std::size_t index = 0; index < from.size() / sizeof *words; ++index) {
    if (words[index] != 0) reinterpret_cast<std::uint64_t*>(to)[index] = words[index];
  }
}

// A child of fork() must get variables of its own, as they were before its parent went on.
thread_local std::byte* snapshot = nullptr;

std::byte* in_snapshot(Pages part) { return snapshot + (part.data() - writable_globals().data()); }

void take_snapshot() {
  void* const memory =
      ::mmap(nullptr, writable_globals().size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  snapshot = memory == MAP_FAILED ? nullptr : static_cast<std::byte*>(memory);
  if (snapshot == nullptr) return;
  for (const Pages part : image().writable) copy_into_zeroes(part, in_snapshot(part));
}

void drop_snapshot() {
  if (snapshot != nullptr) ::munmap(snapshot, writable_globals().size());
}

void adopt_snapshot() {
  for (const Pages part : image().writable) {
    if (snapshot == nullptr || ::mremap(in_snapshot(part), part.size(), part.size(),
                                        MREMAP_MAYMOVE | MREMAP_FIXED, part.data()) == MAP_FAILED)
      std::abort();
  }
}

}  // namespace

std::span<std::byte> writable_globals() {
  const auto& parts = image().writable;
  return {parts.front().data(), parts.back().data() + parts.back().size()};
}

bool are_constants(const void* start, std::size_t length) {
  return std::ranges::any_of(image().constant, [&](Pages part) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(part.data());
    return offset < part.size() && length <= part.size() - offset;
  });
}

void share_globals(const shm::SharedMemory& memory, std::size_t offset) {
  for (const Pages part : image().writable) {
    const std::size_t place = offset + static_cast<std::size_t>(part.data() - writable_globals().data());
    copy_into_zeroes(part, memory.data() + place);
    memory.map_over(part.data(), place, part.size());
  }
  ::pthread_atfork(take_snapshot, drop_snapshot, adopt_snapshot);
}

}  // namespace berth::runtime::shmem
