#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace berth {

constexpr std::size_t mebibytes(std::size_t count) { return count << 20; }

// Input past `limit` bytes is refused: a file unread, and a stream at that point.
std::string read_all(int descriptor, std::string_view name, std::size_t limit);
std::string read_file(const std::filesystem::path& path, std::size_t limit = mebibytes(16));

// A reader sees the whole new file or none of it. The umask does not apply.
void write_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0600);

// Returns when a file's bytes, or a directory's names, would survive a power cut.
void flush_to_disk(const std::filesystem::path& path);

// Throws if `output`, which `option` names, is the regular file `input` under any name.
void refuse_to_overwrite(const std::filesystem::path& input, const std::filesystem::path& output,
                         std::string_view option);

// A path to these bytes that lasts as long as this process and the program that it becomes.
std::filesystem::path unnamed_file(std::string_view bytes);

// Makes the directory, for its owner alone, and any missing parents.
void make_private_directory(const std::filesystem::path& path);

}  // namespace berth
