#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// The files of a cgroup of version 2.
namespace berth {

// The list is empty if there is no such file.
std::vector<std::string> words_in_file(const std::filesystem::path& file);
// Returns false, with errno set, if there is no such file or the kernel refuses the value.
bool write_control(const std::filesystem::path& file, std::string_view value);

// The kernel lets a cgroup give a controller to its children only if it has no process itself. So this first
// moves the cgroup's processes to a child of that name.
void move_processes_to_child(const std::filesystem::path& cgroup, std::string_view child);

// Once the cgroup's processes need more than this, the kernel kills them all.
bool limit_memory(const std::filesystem::path& cgroup, std::int64_t bytes);
bool was_killed_at_memory_limit(const std::filesystem::path& cgroup);

}  // namespace berth
