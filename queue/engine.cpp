#include "queue/engine.hpp"

#include "queue/engines/embedded/client.hpp"
#include "queue/engines/slurm/engine.hpp"
#include "queue/engines/torque/engine.hpp"

namespace berth {

std::unique_ptr<Engine> open_engine(IfDown if_down) {
  const SiteFile site = this_site();
  if (site.manager == Manager::torque) return torque::open_engine(site);
  if (site.manager == Manager::slurm) return slurm::open_engine(site);
  return std::make_unique<embedded::Client>(embedded::Home{berth_home()}, if_down);
}

bool engine_is_up() {
  return this_site().manager != Manager::embedded ||
         static_cast<bool>(embedded::Home{berth_home()}.connect());
}

void require_embedded_queue(std::string_view feature) {
  if (const Manager manager = this_site().manager; manager != Manager::embedded) {
    throw Error(fmt::format("{} is not supported with the engine {}, which {} chooses.", feature,
                            to_string(manager), site_file_path().native()),
                "BERTH_SITE=/dev/null chooses the embedded queue.");
  }
}

}  // namespace berth
