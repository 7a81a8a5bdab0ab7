#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/transport/network/driver.hpp"

namespace berth::runtime::ofi {

// Tells libfabric's providers about the job, through the variables that they read until their endpoint is
// open. A value that the user has set stays. The others go with this object, since a job that this one spawns
// needs values of its own.
class ProviderVariables {
 public:
  ProviderVariables(const PsmJobKey& key, int processes, std::size_t processes_here);
  ProviderVariables(const ProviderVariables&) = delete;
  ProviderVariables& operator=(const ProviderVariables&) = delete;
  ~ProviderVariables();

 private:
  void set_default(const char* name, const std::string& value);
  void set_job_key(const PsmJobKey& key);
  void pass_grant_to_opx(std::size_t processes_here);

  std::vector<const char*> names_set_;
};

}  // namespace berth::runtime::ofi
