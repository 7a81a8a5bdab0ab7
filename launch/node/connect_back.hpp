#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"

namespace berth::launch {

// All that a node says before mpirun trusts it.
inline constexpr std::size_t secret_length = 64;

// Where a launcher that TM starts finds its secrets.
inline constexpr const char* secrets_variable = "BERTH_SECRETS";

// Proves itself to mpirun at HOST:PORT with this node's secret, and runs a launcher on that connection. If a
// second secret follows the first, rank 0's input comes over a connection of its own. Whatever ends the
// launcher or the connection, no process is left.
void connect_back(const std::string& address, const std::string& secrets, std::optional<Seconds> timeout);

}  // namespace berth::launch
