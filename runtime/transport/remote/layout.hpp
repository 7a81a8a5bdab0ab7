#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <span>

namespace berth::runtime::remote {

// `count` blocks of `length` bytes, whose starts are `stride` bytes apart. In the origin's memory `start` is
// an address, and in the target's it is an offset.
struct Run {
  std::intptr_t start = 0;
  std::size_t length = 0;
  std::size_t count = 1;
  std::ptrdiff_t stride = 0;

  std::size_t bytes() const { return length * count; }
  std::intptr_t start_of(std::size_t block) const {
    return start + static_cast<std::ptrdiff_t>(block) * stride;
  }
};

// The memory that an access touches, in the order of its packed form. No run is empty.
using Layout = boost::container::small_vector<Run, 1>;
using Runs = std::span<const Run>;

inline Runs runs_of(const Layout& layout) { return {layout.data(), layout.size()}; }
inline Layout layout_of(const void* start, std::size_t length) {
  return {Run{reinterpret_cast<std::intptr_t>(start), length}};
}
inline std::byte* pointer_at(std::intptr_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline bool is_contiguous(Runs runs) { return runs.size() == 1 && runs.front().count == 1; }
std::size_t size_of(Runs runs);

// Adds a block at the end. It joins the last run if it is adjacent to it, or continues its stride.
void append(Layout& layout, std::intptr_t start, std::size_t length);

// In these two, `base` is added to each start.
void pack(Runs runs, std::intptr_t base, std::byte* packed);
void unpack(Runs runs, std::intptr_t base, const std::byte* packed);

// Cuts a layout into parts, from its start on.
class LayoutCutter {
 public:
  explicit LayoutCutter(Runs runs) : rest_(runs) {}

  bool is_done() const { return rest_.empty(); }
  // Returns the next `most_bytes`, or what is left. Once the part has `most_runs`, it ends as soon as its
  // size is a multiple of `unit`.
  Layout take(std::size_t most_bytes, std::size_t most_runs = SIZE_MAX, std::size_t unit = 1);

 private:
  Runs rest_;
  // How many bytes of the first run have been taken.
  std::size_t taken_ = 0;
};

}  // namespace berth::runtime::remote
