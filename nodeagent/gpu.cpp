#include "nodeagent/gpu.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <climits>

#include "base/error.hpp"
#include "nodeagent/amd_gpus.hpp"
#include "nodeagent/probe.hpp"

namespace berth {
namespace {

// NVML's header is not free software, so the few calls that are needed are declared here. Each returns zero
// on success.
class Nvml {
 public:
  using Device = struct NvmlDevice*;

  explicit Nvml(void* library) : library_(library) {}

  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    void* const function = ::dlsym(library_, name);
    if (function == nullptr)
      throw Error(fmt::format("libnvidia-ml.so.1 has no {}.", name), "Install a newer NVIDIA driver.");
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

 private:
  void* library_;
};

std::set<CoreId> cores_near(const Nvml& nvml, Nvml::Device device) {
  constexpr unsigned bits = sizeof(unsigned long) * CHAR_BIT;
  std::array<unsigned long, 8192 / bits> mask{};
  std::set<CoreId> cores;
  if (nvml.call("nvmlDeviceGetCpuAffinity", device, static_cast<unsigned>(mask.size()), mask.data()) != 0)
    return cores;
  for (unsigned cpu = 0; cpu < mask.size() * bits; ++cpu) {
    if ((mask[cpu / bits] >> cpu % bits & 1) != 0) cores.insert(static_cast<CoreId>(cpu));
  }
  return cores;
}

std::vector<Gpu> ask_nvml(const std::filesystem::path& devices) {
  void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  const Nvml nvml(library);
  if (library == nullptr || nvml.call("nvmlInit_v2") != 0) return {};
  std::vector<Gpu> gpus;
  unsigned count = 0;
  nvml.call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    Nvml::Device device = nullptr;
    std::array<char, 96> uuid{};
    // A device that has fallen off the bus, or that this user may not open, is left out.
    if (nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device) != 0 ||
        nvml.call("nvmlDeviceGetUUID", device, uuid.data(), static_cast<unsigned>(uuid.size())) != 0)
      continue;
    gpus.push_back({static_cast<int>(index), uuid.data(), cores_near(nvml, device)});
    // The device files are not always in NVML's order.
    if (unsigned minor = 0; nvml.call("nvmlDeviceGetMinorNumber", device, &minor) == 0)
      gpus.back().device = devices / fmt::format("nvidia{}", minor);
  }
  nvml.call("nvmlShutdown");
  return gpus;
}

std::vector<Gpu> find_gpus() {
  // A tree that stands in for /sys has its devices beside it too.
  const std::filesystem::path sysfs = sysfs_root();
  const std::filesystem::path devices = sysfs.parent_path() / "dev";
  if (std::vector<Gpu> gpus = ask_nvml(devices); !gpus.empty()) return gpus;
  return probe_amd_gpus(sysfs, devices);
}

}  // namespace

std::vector<Gpu> probe_gpus() {
  // Starting NVML can take seconds, so a process asks only once.
  static const std::vector<Gpu> gpus = find_gpus();
  return gpus;
}

std::vector<Gpu> declared_gpus(int count) {
  std::vector<Gpu> gpus;
  gpus.reserve(static_cast<std::size_t>(count));
  for (int number = 0; number < count; ++number) gpus.push_back({number});
  return gpus;
}

}  // namespace berth
