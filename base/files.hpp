#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace berth {

constexpr std::size_t mebibytes(std::size_t count) { return count << 20; }

// These throw if the input is longer than `limit` bytes. A regular file is refused before it is read.
std::string read_all(int descriptor, std::string_view name, std::size_t limit);
std::string read_file(const std::filesystem::path& path, std::size_t limit = mebibytes(16));

// A reader sees the whole new file or none of it. The umask does not apply.
void write_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0600);

// Lets this user, too, read and run a file that was its owner's alone. The user cannot change it. This uses a
// POSIX access control list, since only root can give a file away.
void share_with_user(const std::filesystem::path& path, uid_t user);

// Returns when a file's bytes, or a directory's names, would survive a power cut.
void flush_to_disk(const std::filesystem::path& path);

// Throws if `output`, which `option` names, is the regular file `input` under any name.
void refuse_to_overwrite(const std::filesystem::path& input, const std::filesystem::path& output,
                         std::string_view option);

// Puts the bytes in a file in memory, and gives a path to it under /proc. The path stays valid until this
// process ends, even across an exec.
std::filesystem::path unnamed_file(std::string_view bytes);

// Makes the directory, for its owner alone, and any missing parents.
void make_private_directory(const std::filesystem::path& path);

}  // namespace berth
