#include "queue/server/requests.hpp"

#include <functional>
#include <map>

#include "base/json.hpp"
#include "queue/engines/embedded/records.hpp"

namespace berth::embedded {
namespace {

using Handler = std::function<Json(Service&, const Json&)>;

// Wraps a method in a function that reads its arguments from JSON, and returns its result as JSON.
template <class Result, class... Parameters>
Handler handler_for(Result (Service::*method)(const Parameters&...)) {
  return [method](Service& service, const Json& arguments) {
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      if constexpr (std::is_void_v<Result>) {
        (service.*method)(arguments.at(index).template get<Parameters>()...);
        return Json();
      } else {
        return Json((service.*method)(arguments.at(index).template get<Parameters>()...));
      }
    }
    (std::index_sequence_for<Parameters...>{});
  };
}

// `action` completes "only the queue's managers may". The other requests either change nothing, or check for
// each job that it is the caller's.
Handler for_managers(std::string_view action, Handler handler) {
  return [action, handler = std::move(handler)](Service& service, const Json& arguments) {
    service.caller().require_manager(action);
    return handler(service, arguments);
  };
}

// A running server may be older than its clients, so these names never change, even if a method's does.
const std::map<std::string, Handler>& handlers() {
  static const std::map<std::string, Handler> all = {
      {"alter", handler_for(&Service::alter)},
      {"attributes", handler_for(&Service::attributes)},
      {"backfill_windows", handler_for(&Service::backfill_windows)},
      {"cancel", handler_for(&Service::cancel)},
      {"change_attributes", for_managers("change the attributes of the server or a queue",
                                         handler_for(&Service::change_attributes))},
      {"configure", for_managers("change the queue's site", handler_for(&Service::configure))},
      {"ended_jobs", handler_for(&Service::ended_jobs)},
      {"explain", handler_for(&Service::explain)},
      {"fair_share", handler_for(&Service::fair_share)},
      {"hold", handler_for(&Service::hold)},
      {"job_counts", handler_for(&Service::job_counts)},
      {"job_page", handler_for(&Service::job_page)},
      {"jobs", handler_for(&Service::jobs)},
      {"mark_nodes", for_managers("take a node in or out of service", handler_for(&Service::mark_nodes))},
      {"nodes", handler_for(&Service::nodes)},
      {"policy", handler_for(&Service::policy)},
      {"priorities", handler_for(&Service::priorities)},
      {"queues", handler_for(&Service::queues)},
      {"release", handler_for(&Service::release)},
      {"reload", for_managers("make the queue read its files again", handler_for(&Service::reload))},
      {"rerun", handler_for(&Service::rerun)},
      {"reservations", handler_for(&Service::reservations)},
      {"reserve", for_managers("make a reservation", handler_for(&Service::reserve))},
      {"reset", for_managers("change the queue's site", handler_for(&Service::reset))},
      {"resume", handler_for(&Service::resume)},
      {"run", for_managers("start a job out of turn", handler_for(&Service::run))},
      {"set_match_policy", for_managers("change the policy", handler_for(&Service::set_match_policy))},
      {"set_system_priority",
       for_managers("set a job's system priority", handler_for(&Service::set_system_priority))},
      {"signal", handler_for(&Service::signal)},
      {"sources", handler_for(&Service::sources)},
      {"stranded_by", for_managers("change the policy", handler_for(&Service::impossible_under))},
      {"submit", handler_for(&Service::submit)},
      {"swap_order", handler_for(&Service::swap_order)},
      {"unreserve", for_managers("remove a reservation", handler_for(&Service::unreserve))},
  };
  return all;
}

}  // namespace

std::optional<Json> perform_request(Service& service, const std::string& name, const Json& arguments) {
  const auto known = handlers().find(name);
  return known == handlers().end() ? std::nullopt : std::make_optional(known->second(service, arguments));
}

}  // namespace berth::embedded
