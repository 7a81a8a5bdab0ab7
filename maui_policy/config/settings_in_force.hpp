#pragma once

#include <vector>

#include "maui_policy/config/setting.hpp"
#include "maui_policy/config/site.hpp"

namespace berth {

// The settings of maui.cfg and its included files, for showconfig. It leaves out those that a later line
// overrides, and any that may hold a secret key. Read as a maui.cfg, the result gives the same policy.
std::vector<Setting> settings_in_force(const SiteSources& sources, bool with_defaults);

}  // namespace berth
