#include "runtime/transport/remote/layout.hpp"

#include <algorithm>

#include "runtime/support/word_copy.hpp"

namespace berth::runtime::remote {

std::size_t size_of(Runs runs) {
  std::size_t size = 0;
  for (const Run& run : runs) size += run.bytes();
  return size;
}

void append(Layout& layout, std::intptr_t start, std::size_t length) {
  if (length == 0) return;
  Run* const last = layout.empty() ? nullptr : &layout.back();
  if (last != nullptr && last->count == 1 &&
      start == last->start + static_cast<std::ptrdiff_t>(last->length)) {
    last->length += length;
  } else if (last != nullptr && last->length == length &&
             (last->count == 1 || start == last->start_of(last->count))) {
    if (last->count++ == 1) last->stride = start - last->start;
  } else {
    layout.push_back({start, length});
  }
}

void pack(Runs runs, std::intptr_t base, std::byte* packed) {
  for (const Run& run : runs) {
    for (std::size_t block = 0; block < run.count; ++block, packed += run.length)
      copy_once(packed, pointer_at(base + run.start_of(block)), run.length);
  }
}

void unpack(Runs runs, std::intptr_t base, const std::byte* packed) {
  for (const Run& run : runs) {
    for (std::size_t block = 0; block < run.count; ++block, packed += run.length)
      copy_once(pointer_at(base + run.start_of(block)), packed, run.length);
  }
}

Layout LayoutCutter::take(std::size_t most_bytes, std::size_t most_runs, std::size_t unit) {
  Layout part;
  for (std::size_t size = 0; !is_done() && size < most_bytes;) {
    const Run& run = rest_.front();
    const std::size_t block = taken_ / run.length;
    const std::size_t into_block = taken_ % run.length;
    const std::size_t wanted = most_bytes - size;
    Run next{run.start_of(block) + static_cast<std::ptrdiff_t>(into_block),
             std::min(run.length - into_block, wanted), 1, run.stride};
    if (next.length == run.length) next.count = std::min(run.count - block, wanted / run.length);
    part.push_back(next);
    size += next.bytes();
    taken_ += next.bytes();
    if (taken_ == run.bytes()) {
      rest_ = rest_.subspan(1);
      taken_ = 0;
    }
    if (part.size() == most_runs) most_bytes = (size + unit - 1) / unit * unit;
  }
  return part;
}

}  // namespace berth::runtime::remote
