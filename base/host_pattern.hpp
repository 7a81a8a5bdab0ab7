#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

// Expands the ranges in a host name, as Torque's nodes file and Slurm write them: "n[01-02,7]" is n01, n02
// and n7. It gives nothing if the pattern is malformed. It stops at one name more than `most`, so that the
// caller can refuse a huge range without waiting for it.
std::optional<std::vector<std::string>> expand_host_pattern(std::string_view pattern, std::size_t most);

}  // namespace berth
