#pragma once

#include <filesystem>

#include "base/fd.hpp"

// Stream sockets with a name in the file system. Their paths may have any length.
namespace berth {

// Replaces any file at the path. The socket does not block, and has this mode before anyone can connect.
Fd listen_at(const std::filesystem::path& path, mode_t mode);

// Empty if nothing listens there.
Fd connect_at(const std::filesystem::path& path);

}  // namespace berth
