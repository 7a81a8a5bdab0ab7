#include "nodeagent/checks.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <set>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "nodeagent/probe.hpp"
#include "resources/memory_size.hpp"
#include "tempdirs/tempdir.hpp"

namespace berth {
namespace {

// With less free space than this in /dev/shm, even a job of a few ranks fails.
constexpr std::size_t least_useful_memory = mebibytes(64);

Check check_link(const Unit& unit) {
  if (unit.active) return {"link", unit.name + " has an active port."};
  if (unit.linked)
    return {"link", unit.name + " has a link, but no subnet manager has set it up.",
            "Start one on the fabric, such as opensm."};
  return {"link", unit.name + " has no link.", "Check its cable and its switch port."};
}

void check_device(const Unit& unit, std::vector<Check>& checks) {
  if (const std::string usual = fmt::format("{}{}", unit.family->device_prefix, unit.number);
      unit.name != usual) {
    checks.push_back({"name", fmt::format("{} has been renamed, and PSM looks for {}.", unit.name, usual),
                      "Use NAME_KERNEL in udev's 60-rdma-persistent-naming.rules."});
  }
  const std::string device = fmt::format("{}{}", unit.family->device_file, unit.number);
  if (sysfs_root() == "/sys" && ::access(device.c_str(), R_OK | W_OK) != 0)
    checks.push_back({"device", device + " cannot be opened.", "Give it mode 0666 with a udev rule."});
}

Check check_locked_memory(bool has_adapter) {
  rlimit limit{};
  ::getrlimit(RLIMIT_MEMLOCK, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return {"locked memory", "there is no limit."};
  const std::string result =
      fmt::format("the limit is {}", size_text(Bytes{static_cast<std::int64_t>(limit.rlim_cur)}));
  if (!has_adapter) return {"locked memory", result + ", which matters only with an adapter."};
  return {"locked memory", result + ", and PSM pins the memory that it sends from.",
          "Set memlock to unlimited in /etc/security/limits.conf, and LimitMEMLOCK=infinity for the engine's "
          "service."};
}

Check check_shared_memory() {
  constexpr const char* path = "/dev/shm";
  if (::access(path, W_OK | X_OK) != 0)
    return {path, "it is not writable.", "Mount a tmpfs there, with mode 1777."};
  const std::uintmax_t free = std::filesystem::space(path).available;
  return {path, fmt::format("{} MiB are free.", free / mebibytes(1)),
          free < least_useful_memory ? "Remove what is left there, or remount it with a larger size=." : ""};
}

Check check_scratch() {
  try {
    return {"scratch", fmt::format("jobs get their TMPDIR in {}.",
                                   name_tempdir(scratch_roots(), "", "").parent_path().native())};
  } catch (const Error&) {
    return {"scratch", "no directory for scratch space is writable and has room.",
            "Name one in BERTH_SCRATCH."};
  }
}

Check check_library(const std::string& name, std::string_view remedy) {
  void* const library = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return {"library", fmt::format("{}.", ::dlerror()), std::string(remedy)};
  return {"library", name + " loads."};
}

}  // namespace

std::vector<Check> check_node(const std::vector<Unit>& units) {
  std::vector<Check> checks;
  std::set<const AdapterFamily*> present;
  if (units.empty())
    checks.push_back({"link", "there is no InfiniPath or Omni-Path adapter, so no contexts are shared."});
  for (const Unit& unit : units) {
    checks.push_back(check_link(unit));
    check_device(unit, checks);
    present.insert(unit.family);
  }
  checks.insert(checks.end(), {check_locked_memory(!units.empty()), check_shared_memory(), check_scratch(),
                               check_library(install_prefix() / "lib/libmpich.so.12",
                                             "Install berth's lib beside its bin.")});
  for (const AdapterFamily* const family : present)
    checks.push_back(
        check_library(std::string(family->library),
                      "Install it, or add its directory to /etc/ld.so.conf or LD_LIBRARY_PATH."));
  return checks;
}

}  // namespace berth
