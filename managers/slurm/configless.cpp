#include "managers/slurm/configless.hpp"

#include "base/error.hpp"
#include "managers/site_file.hpp"
#include "managers/slurm/client.hpp"

namespace berth {

bool finds_configless_slurm() {
  try {
    slurm::Client(SiteFile{.manager = Manager::slurm}).run({"scontrol", "ping"});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace berth
