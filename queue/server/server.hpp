#pragma once

#include "queue/engines/embedded/home.hpp"

namespace berth::embedded {

// The descriptor on which a new server finds its first client: the one that started it.
inline constexpr int starter_descriptor = 3;

// Serves the queue until it is told to stop.
void run_server(const Home& home, Fd starter);

}  // namespace berth::embedded
