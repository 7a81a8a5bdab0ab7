#pragma once

#include <filesystem>
#include <memory>

#include "base/process.hpp"
#include "resources/memory_size.hpp"

namespace berth {

// A cgroup of version 2, in which the kernel holds one job to its memory. It is removed with this object.
class MemoryCgroup {
 public:
  // Returns null unless this process may make one. Root may, and so may a user to whom systemd has delegated
  // a cgroup.
  static std::unique_ptr<MemoryCgroup> make();

  MemoryCgroup(std::filesystem::path path, std::filesystem::path home);
  MemoryCgroup(const MemoryCgroup&) = delete;
  MemoryCgroup& operator=(const MemoryCgroup&) = delete;
  ~MemoryCgroup();

  // Starts the command in the cgroup. Once its processes need more than the limit, the kernel kills them all.
  pid_t start(const Command& command, Bytes limit) const;
  bool was_killed_at_limit() const;

 private:
  std::filesystem::path path_;
  // This process's own cgroup.
  std::filesystem::path home_;
};

}  // namespace berth
