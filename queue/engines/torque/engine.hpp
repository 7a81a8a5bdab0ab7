#pragma once

#include <memory>

#include "managers/site_file.hpp"
#include "queue/engine.hpp"

namespace berth::torque {

// For berth's and Maui's commands. Torque's own do the rest.
std::unique_ptr<Engine> open_engine(const SiteFile& site);

}  // namespace berth::torque
