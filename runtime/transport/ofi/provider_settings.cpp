#include "runtime/transport/ofi/provider_settings.hpp"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <cstdlib>
#include <iterator>
#include <string>

#include "base/whole_number.hpp"

namespace berth::runtime::ofi {

void ProviderVariables::set_default(const char* name, const std::string& value) {
  if (std::getenv(name) != nullptr) return;
  ::setenv(name, value.c_str(), 0);
  names_set_.push_back(name);
}

// Jobs that run at once on a node must have different keys, or they meet in the providers' shared memory.
void ProviderVariables::set_job_key(const PsmJobKey& key) {
  std::string digits;
  boost::algorithm::hex_lower(key, std::back_inserter(digits));
  set_default("FI_OPX_UUID", digits);
  for (const std::size_t place : {20U, 16U, 12U, 8U}) digits.insert(place, "-");
  set_default("FI_PSM2_UUID", digits);
  set_default("FI_PSM3_UUID", digits);
}

// The job's grant is in PSM2's variables, which opx does not read.
void ProviderVariables::pass_grant_to_opx(std::size_t processes_here) {
  if (const char* const unit = std::getenv("HFI_UNIT")) set_default("FI_OPX_HFI_SELECT", unit);
  const char* const limit = std::getenv("PSM2_MAX_CONTEXTS_PER_JOB");
  const auto contexts = whole_number_in<std::size_t>(limit != nullptr ? limit : "", 1);
  if (!contexts || processes_here <= *contexts) return;
  set_default("FI_OPX_CONTEXT_SHARING", "1");
  set_default("FI_OPX_ENDPOINTS_PER_HFI_CONTEXT", std::to_string((processes_here - 1) / *contexts + 1));
}

ProviderVariables::ProviderVariables(const PsmJobKey& key, int processes, std::size_t processes_here) {
  set_job_key(key);
  pass_grant_to_opx(processes_here);
  // rxm makes its completion queue long enough for this many peers. Its default is too long for some devices,
  // and a larger job's size would be too long for most.
  constexpr int default_universe_size = 1024;
  set_default("FI_UNIVERSE_SIZE", std::to_string(std::min(processes, default_universe_size)));
}

ProviderVariables::~ProviderVariables() {
  for (const char* const name : names_set_) ::unsetenv(name);
}

}  // namespace berth::runtime::ofi
