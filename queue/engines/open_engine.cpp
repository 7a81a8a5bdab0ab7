#include "queue/engines/open_engine.hpp"

#include "base/text.hpp"
#include "managers/slurm/configless.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/embedded/client.hpp"
#include "queue/engines/openpbs/engine.hpp"
#include "queue/engines/slurm/engine.hpp"
#include "queue/engines/torque/engine.hpp"

namespace berth {

namespace {

constexpr std::string_view private_queue_hint =
    "For a private queue that runs jobs on this machine, run `berth up`.";

bool engine_is_chosen() { return site_is_named() || embedded::Home{berth_home()}.was_started_by_user(); }

std::unique_ptr<EmbeddedEngine> connect_to_embedded_queue(IfDown if_down) {
  const embedded::Home home{berth_home()};
  // This question can take a while, so it is asked only when a job would start a private queue.
  if (if_down == IfDown::start && !engine_is_chosen() && !home.connect() && finds_configless_slurm()) {
    throw Error("a Slurm controller answers on this machine, but there is no slurm.conf and no site file.",
                fmt::format("Set SLURM_CONF_SERVER to the controller's name. {}", private_queue_hint));
  }
  return std::make_unique<embedded::Client>(home, if_down);
}

// No engine of a cluster talks to its manager until it is asked something.
std::unique_ptr<Engine> open_engine_of(const SiteFile& site, IfDown if_down) {
  switch (site.manager) {
    case Manager::torque: return torque::open_engine(site);
    case Manager::slurm: return slurm::open_engine(site);
    case Manager::openpbs: return openpbs::open_engine(site);
    case Manager::local: return std::make_unique<embedded::Client>(embedded::home_of(site), if_down);
    case Manager::embedded: break;
  }
  return connect_to_embedded_queue(if_down);
}

// Opens the engine, and refuses the command unless it is of that kind.
template <class Kind>
std::unique_ptr<Kind> open_engine_for(const LimitedCommand& command, IfDown if_down = IfDown::fail) {
  const SiteFile site = engine_site();
  std::unique_ptr<Engine> engine = open_engine_of(site, if_down);
  if (dynamic_cast<Kind*>(engine.get()) != nullptr)
    return std::unique_ptr<Kind>(dynamic_cast<Kind*>(engine.release()));
  const std::string_view remedy = site.manager == Manager::slurm    ? command.remedy_on_slurm
                                  : site.manager == Manager::torque ? command.remedy_on_torque
                                                                    : "";
  throw unsupported_on(site.manager, command.name,
                       remedy.empty() ? fmt::format("Use {}'s own commands.", traits_of(site.manager).title)
                                      : std::string(remedy));
}

}  // namespace

std::optional<ConfiguredManager> detected_manager() {
  if (engine_is_chosen()) return std::nullopt;
  const std::vector<ConfiguredManager> managers = configured_managers();
  if (managers.empty()) return std::nullopt;
  if (managers.size() == 1) return managers.front();
  std::vector<std::string> names;
  names.reserve(managers.size());
  for (const ConfiguredManager& manager : managers)
    names.push_back(fmt::format("{} ({})", traits_of(manager.site.manager).title, manager.evidence));
  throw Error(fmt::format("this machine is configured for {}, and no site file chooses one.", listed(names)),
              fmt::format("Use their own commands, or have root run `berth setup`. {}", private_queue_hint));
}

SiteFile engine_site() {
  const auto manager = detected_manager();
  return manager ? manager->site : this_site();
}

std::unique_ptr<Engine> open_engine(IfDown if_down) { return open_engine_of(engine_site(), if_down); }

std::unique_ptr<JobControlEngine> open_job_control(IfDown if_down) {
  return open_engine_for<JobControlEngine>({"this way to change a job or a node"}, if_down);
}

std::unique_ptr<SchedulingEngine> open_scheduling_engine(std::string_view command,
                                                         std::string_view remedy_on_slurm) {
  return open_engine_for<SchedulingEngine>({command, "", remedy_on_slurm});
}

std::unique_ptr<EmbeddedEngine> open_embedded_engine(const LimitedCommand& command) {
  return open_engine_for<EmbeddedEngine>(command);
}

bool engine_is_up() {
  const SiteFile site = engine_site();
  return traits_of(site.manager).is_cluster || static_cast<bool>(embedded::home_of(site).connect());
}

void require_embedded_queue(std::string_view feature) {
  if (const Manager manager = this_site().manager; manager != Manager::embedded) {
    throw Error(fmt::format("{} is not supported with the engine {}, which {} chooses.", feature,
                            to_string(manager), site_file_path().native()),
                "BERTH_SITE=/dev/null chooses the embedded queue.");
  }
}

}  // namespace berth
