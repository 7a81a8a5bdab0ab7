#include "nodeagent/process_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <string>

#include "base/text.hpp"

namespace berth {
namespace {

// The fields are those of a line like "VmSize:  1024 kB".
bool is_size(const std::vector<std::string_view>& fields) {
  return fields.size() == 3 && fields.back() == "kB";
}
Bytes size_in(const std::vector<std::string_view>& fields) {
  return {parse_integer(fields[1]).value_or(0) << 10};
}

// The result is empty if the process has ended, or if this user may not look.
std::map<std::string, Bytes> sizes_of(pid_t pid, std::string_view file) {
  std::map<std::string, Bytes> sizes;
  std::ifstream stream(fmt::format("/proc/{}/{}", pid, file));
  for (std::string line; std::getline(stream, line);) {
    if (const auto fields = words(line); is_size(fields))
      sizes[std::string(fields.front())] = size_in(fields);
  }
  return sizes;
}

// These are the names under which the kernel lists shared memory.
bool is_shared_memory(std::string_view path) {
  return path.starts_with("/dev/shm/") || path.starts_with("/dev/zero") || path.starts_with("/memfd:") ||
         path.starts_with("/SYSV");
}

}  // namespace

MemorySizes memory_sizes_of(pid_t pid) {
  auto status = sizes_of(pid, "status");
  if (!status.contains("RssAnon:")) return {status["VmSize:"], Bytes{}, status["VmRSS:"]};
  const Bytes resident = status["RssAnon:"] + status["RssShmem:"];
  return {status["VmSize:"], resident, resident};
}

Bytes proportional_memory_of(pid_t pid) {
  if (auto sizes = sizes_of(pid, "smaps_rollup"); sizes.contains("Pss_Anon:"))
    return sizes["Pss_Anon:"] + sizes["Pss_Shmem:"];
  std::ifstream smaps(fmt::format("/proc/{}/smaps", pid));
  if (smaps.peek() != std::ifstream::traits_type::eof()) return proportional_memory_in(smaps);
  return memory_sizes_of(pid).least_resident;
}

Bytes proportional_memory_in(std::istream& smaps) {
  Bytes total;
  Bytes proportional;
  bool is_shared = false;
  for (std::string line; std::getline(smaps, line);) {
    const auto fields = words(line);
    if (fields.empty()) continue;
    // A mapping's first line has its addresses, rights, offset, device, inode and any path.
    if (!fields.front().ends_with(':')) is_shared = fields.size() > 5 && is_shared_memory(fields[5]);
    if (!is_size(fields)) continue;
    if (fields.front() == "Pss:") proportional = size_in(fields);
    // Of any other mapping, only the anonymous pages count. For a file, those are the private copies.
    if (fields.front() == "Anonymous:")
      total += is_shared ? proportional : std::min(proportional, size_in(fields));
  }
  return total;
}

}  // namespace berth
