#pragma once

#include <rdma/fabric.h>

#include <string>

namespace berth::runtime::ofi {

// Returns the best entry of fi_getinfo's list, or null if none reaches other machines.
fi_info* choose_provider(fi_info* offers, const std::string& node);

}  // namespace berth::runtime::ofi
