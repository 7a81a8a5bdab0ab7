#pragma once

#include <cstddef>

namespace berth::launch {

// A remote node launcher proves itself by sending a secret of so many characters. mpirun reads nothing else
// from a connection until it has checked that secret.
inline constexpr std::size_t secret_length = 64;

// TM gives a task no standard input, so a launcher that it starts finds its secrets in this variable.
inline constexpr const char* secrets_variable = "BERTH_SECRETS";

}  // namespace berth::launch
