#pragma once

#include <elfutils/libdwfl.h>
#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "launch/node/stacks/frame.hpp"

namespace berth::launch {

// Reads the stacks of stopped processes with libdw. Ranks mostly run the same files, so each file's symbols
// and debug information are read only once.
class Unwinder {
 public:
  // Throws if libdw is not installed.
  Unwinder();

  // The caller must have stopped the threads with ptrace. The stacks are in the order of the threads.
  std::vector<ThreadStack> stacks_of(pid_t process, const std::vector<pid_t>& threads);

 private:
  // A program or a library, as the first process that used it has mapped it.
  struct ObjectFile {
    std::shared_ptr<Dwfl> owner;
    Dwfl_Module* module;
    Dwarf_Addr start;
    std::map<Dwarf_Addr, std::vector<Frame>> frames_by_offset;
  };

  std::vector<Frame> look_up(const std::shared_ptr<Dwfl>& session, Dwarf_Addr address);
  // Adds a frame for the function at `called`, unless the outermost of the frames is already its own.
  void restore_tail_caller(const std::shared_ptr<Dwfl>& session, std::optional<Dwarf_Addr> called,
                           std::vector<Frame>& inner_frames);

  // The key is the path and the mapped size, since containers may have different files at one path.
  std::map<std::pair<std::string, Dwarf_Addr>, ObjectFile> files_;
};

}  // namespace berth::launch
