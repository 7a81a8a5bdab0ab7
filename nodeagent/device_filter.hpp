#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>

namespace berth {

// Keeps the cgroup's processes from opening these character devices, under any name. It needs root.
void close_devices(const std::filesystem::path& cgroup, std::span<const dev_t> devices);

}  // namespace berth
