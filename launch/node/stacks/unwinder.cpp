#include "launch/node/stacks/unwinder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "launch/node/stacks/call_site.hpp"
#include "launch/node/stacks/libdw.hpp"
#include "launch/node/stacks/symbols.hpp"

namespace berth::launch {
namespace {

constexpr std::size_t deepest_stack = 256;

// A rank in a container has its own files, so they are opened through its root. `process` is the module's
// user data, which points to the process id.
int find_elf_in_root(Dwfl_Module* module, void** process, const char* name, Dwarf_Addr base, char** path,
                     Elf** elf) {
  const std::string inside = fmt::format("/proc/{}/root{}", *static_cast<const pid_t*>(*process), name);
  if (struct stat file{}; *name == '/' && ::stat(inside.c_str(), &file) == 0 && S_ISREG(file.st_mode)) {
    *path = ::strdup(name);
    return ::open(inside.c_str(), O_RDONLY | O_CLOEXEC);
  }
  return libdw().dwfl_linux_proc_find_elf(module, process, name, base, path, elf);
}

std::shared_ptr<Dwfl> open_session(pid_t process) {
  static const Dwfl_Callbacks callbacks{.find_elf = find_elf_in_root,
                                        .find_debuginfo = libdw().dwfl_standard_find_debuginfo};
  const auto owned_id = std::make_shared<pid_t>(process);
  std::shared_ptr<Dwfl> session(libdw().dwfl_begin(&callbacks),
                                [owned_id](Dwfl* ended) { libdw().dwfl_end(ended); });
  if (!session || libdw().dwfl_linux_proc_report(session.get(), process) != 0 ||
      libdw().dwfl_report_end(session.get(), nullptr, nullptr) != 0) {
    throw Error("libdw cannot read the process's memory map");
  }
  const auto set_user_data = [](Dwfl_Module*, void** user_data, const char*, Dwarf_Addr, void* id) -> int {
    *user_data = id;
    return DWARF_CB_OK;
  };
  libdw().dwfl_getmodules(session.get(), set_user_data, owned_id.get(), 0);
  if (libdw().dwfl_linux_proc_attach(session.get(), process, true) != 0)
    throw Error("libdw cannot unwind this kind of process");
  return session;
}

struct ProgramCounter {
  Dwarf_Addr address = 0;
  // False for a return address. libdw sets it for the innermost frame, for a signal trampoline, and for the
  // frame that the signal interrupted.
  bool is_exact = false;
};

// libdw reports an error at the end of many good stacks, so the frames up to any error count.
std::vector<ProgramCounter> unwind(Dwfl* session, pid_t thread) {
  std::vector<ProgramCounter> counters;
  const auto add = [](Dwfl_Frame* frame, void* list) -> int {
    auto& found = *static_cast<std::vector<ProgramCounter>*>(list);
    ProgramCounter counter;
    if (!libdw().dwfl_frame_pc(frame, &counter.address, &counter.is_exact)) return DWARF_CB_ABORT;
    found.push_back(counter);
    return found.size() < deepest_stack ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  libdw().dwfl_getthread_frames(session, thread, add, &counters);
  return counters;
}

}  // namespace

Unwinder::Unwinder() {
  libdw();
  // libdw would otherwise download missing debug information, while the job waits.
  ::unsetenv("DEBUGINFOD_URLS");
}

std::vector<Frame> Unwinder::look_up(const std::shared_ptr<Dwfl>& session, Dwarf_Addr address) {
  Dwfl_Module* const module = libdw().dwfl_addrmodule(session.get(), address);
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  const char* const path =
      libdw().dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
  // This is code that a just-in-time compiler made, or a bad address that the program jumped to.
  if (path == nullptr || address < start || address >= end) return {{.offset = address}};
  ObjectFile& file =
      files_.try_emplace({path, end - start}, ObjectFile{session, module, start}).first->second;
  std::vector<Frame>& frames = file.frames_by_offset[address - start];
  if (frames.empty()) frames = frames_at(file.module, file.start + (address - start));
  return frames;
}

void Unwinder::restore_tail_caller(const std::shared_ptr<Dwfl>& session, std::optional<Dwarf_Addr> called,
                                   std::vector<Frame>& inner_frames) {
  if (!called || inner_frames.empty()) return;
  Frame frame = look_up(session, *called).back();
  if (frame.function.empty() || frame.function == inner_frames.back().function) return;
  // The line is that of the function's start, and not that of its tail call.
  frame.source.clear();
  inner_frames.push_back(std::move(frame));
}

std::vector<ThreadStack> Unwinder::stacks_of(pid_t process, const std::vector<pid_t>& threads) {
  const std::shared_ptr<Dwfl> session = open_session(process);
  std::vector<ThreadStack> stacks;
  for (const pid_t thread : threads) {
    const std::vector<ProgramCounter> counters = unwind(session.get(), thread);
    ThreadStack& stack = stacks.emplace_back(ThreadStack{.is_truncated = counters.size() == deepest_stack});
    bool is_trampoline = false;
    for (std::size_t depth = 0; depth < counters.size(); ++depth) {
      const auto [address, is_exact] = counters[depth];
      if (!is_exact) restore_tail_caller(session, library_call_target(thread, address), stack.frames);
      // A return address may already belong to the line after the call.
      for (Frame& frame : look_up(session, is_exact ? address : address - 1))
        stack.frames.push_back(std::move(frame));
      is_trampoline = depth > 0 && is_exact && !is_trampoline;
      stack.frames.back().is_signal_trampoline = is_trampoline;
    }
  }
  return stacks;
}

}  // namespace berth::launch
