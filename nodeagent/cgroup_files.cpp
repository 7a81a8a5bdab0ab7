#include "nodeagent/cgroup_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "base/fd.hpp"

namespace berth {

std::vector<std::string> words_in_file(const std::filesystem::path& file) {
  std::ifstream stream(file);
  return {std::istream_iterator<std::string>(stream), {}};
}

bool write_control(const std::filesystem::path& file, std::string_view value) {
  const Fd control(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
  return control && ::write(control.get(), value.data(), value.size()) == std::ssize(value);
}

void move_processes_to_child(const std::filesystem::path& cgroup, std::string_view child) {
  std::error_code ignored;
  std::filesystem::create_directory(cgroup / child, ignored);
  for (const std::string& pid : words_in_file(cgroup / "cgroup.procs"))
    write_control(cgroup / child / "cgroup.procs", pid);
}

bool limit_memory(const std::filesystem::path& cgroup, std::int64_t bytes) {
  write_control(cgroup / "memory.oom.group", "1");
  // With swap, the job would thrash at its limit and slow the whole machine down.
  write_control(cgroup / "memory.swap.max", "0");
  return write_control(cgroup / "memory.max", std::to_string(bytes));
}

// "oom_kill" alone would also count a kill for the whole machine's lack of memory.
bool was_killed_at_memory_limit(const std::filesystem::path& cgroup) {
  const auto events = words_in_file(cgroup / "memory.events");
  const auto has_happened = [&](std::string_view event) {
    const auto name = std::ranges::find(events, event);
    return events.end() - name > 1 && *std::next(name) != "0";
  };
  return has_happened("oom") && has_happened("oom_kill");
}

}  // namespace berth
