#include "launch/node/stacks/stack_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <set>
#include <span>

#include "base/text.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {
namespace {

using Frames = std::span<const Frame>;

std::string_view object_name(const Frame& frame) {
  return std::string_view(frame.object).substr(frame.object.rfind('/') + 1);
}

bool is_in_berth(const Frame& frame) {
  constexpr std::array libraries{"libmpi.so", "libmpi_", "libmpich", "libmpifort", "libberth-"};
  return std::ranges::any_of(libraries,
                             [&](const char* name) { return object_name(frame).starts_with(name); });
}

bool is_in_libc(const Frame& frame) { return object_name(frame).starts_with("libc.so"); }

// Each function has several symbols, such as PMPI_Send for MPI_Send, and pmpi_send__ for Fortran's MPI_SEND.
std::string standard_name(std::string_view symbol) {
  if (symbol.starts_with("PMPI_") || symbol.starts_with("pmpi_") || symbol.starts_with("pshmem"))
    symbol.remove_prefix(1);
  if (!symbol.starts_with("mpi_")) return std::string(symbol);
  return upper_case(symbol.substr(0, symbol.find_last_not_of('_') + 1));
}

// berth has no signal handler but the one for crashes. This gives the frames that it has interrupted.
std::optional<Frames> frames_at_crash(Frames frames) {
  const auto handler = std::ranges::adjacent_find(frames, [](const Frame& inner, const Frame& outer) {
    return is_in_berth(inner) && outer.is_signal_trampoline;
  });
  return handler == frames.end() ? std::nullopt : std::optional(Frames(handler + 2, frames.end()));
}

Frames without_start_up(Frames frames) {
  const auto start = std::ranges::find_if(
      frames, [](const Frame& frame) { return frame.function.starts_with("__libc_start_main"); });
  const auto own = std::find_if_not(std::make_reverse_iterator(start), frames.rend(), is_in_libc).base();
  return own == frames.begin() ? frames : Frames(frames.begin(), own);
}

// Keeps the outermost of berth's frames, which is the call that the user made. Frames below that are kept
// only from where berth has called the user's code again, as it does for a reduction or an error handler.
std::vector<Frame> cut_at_mpi_calls(Frames frames, std::string_view program) {
  std::vector<Frame> kept;
  std::set<std::string_view> users_objects{program};
  bool is_inside_call = false;
  std::for_each(frames.rbegin(), frames.rend(), [&](const Frame& frame) {
    if (is_inside_call && !users_objects.contains(frame.object)) return;
    is_inside_call = is_in_berth(frame);
    if (!is_inside_call && !is_in_libc(frame)) users_objects.insert(frame.object);
    kept.push_back(frame);
  });
  std::ranges::reverse(kept);
  return kept;
}

std::string frame_text(const Frame& frame) {
  if (frame.is_signal_trampoline) return "a signal";
  if (frame.object.empty()) return "code that is in no file";
  if (frame.function.empty()) return fmt::format("{}+{:#x}", object_name(frame), frame.offset);
  constexpr std::size_t longest_name = 200;
  const std::string name =
      frame.function.size() > longest_name ? frame.function.substr(0, longest_name) + "..." : frame.function;
  if (is_in_berth(frame)) return standard_name(name);
  return frame.source.empty() ? fmt::format("{} in {}", name, object_name(frame))
                              : fmt::format("{} at {}", name, frame.source);
}

std::string thread_text(Frames frames, bool is_truncated, std::string_view program) {
  std::vector<std::string> calls;
  for (const Frame& frame : cut_at_mpi_calls(is_truncated ? frames : without_start_up(frames), program))
    calls.push_back(printable(frame_text(frame)));
  constexpr std::size_t most_lines = 64;
  std::vector<std::string> lines;
  auto call = calls.begin();
  while (call != calls.end() && lines.size() < most_lines) {
    const auto next =
        std::find_if(call, calls.end(), [&](const std::string& other) { return other != *call; });
    lines.push_back(next - call == 1 ? *call : fmt::format("{} ({} times)", *call, next - call));
    call = next;
  }
  if (is_truncated || call != calls.end()) lines.emplace_back("more calls, which are not shown");
  return lines.empty() ? "no stack: libdw cannot unwind it" : fmt::to_string(fmt::join(lines, "\n    from "));
}

// This is false for berth's own threads, which the user's code has not called.
bool is_in_mpi_call(Frames frames) {
  const Frames own = without_start_up(frames);
  const auto call = std::find_if(own.rbegin(), own.rend(), is_in_berth);
  if (call == own.rend()) return false;
  const std::string name = standard_name(call->function);
  return name.starts_with("MPI_") || name.starts_with("shmem");
}

}  // namespace

std::string stack_text(const std::vector<ThreadStack>& threads, std::string_view program) {
  for (const auto& [frames, is_truncated] : threads) {
    if (const auto crashed = frames_at_crash(frames))
      return Stacks::crash_prefix + thread_text(*crashed, is_truncated, program);
  }
  // They are sorted, so that the order in which ranks have started their threads does not matter.
  std::set<std::string> others;
  for (const auto& [frames, is_truncated] : std::span(threads).subspan(1)) {
    if (is_in_mpi_call(frames)) others.insert(thread_text(frames, is_truncated, program));
  }
  std::string text = thread_text(threads.front().frames, threads.front().is_truncated, program);
  for (const std::string& other : others) text += "\n  another thread: " + other;
  return text;
}

}  // namespace berth::launch
