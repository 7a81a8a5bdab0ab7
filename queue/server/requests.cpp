#include "queue/server/requests.hpp"

#include <functional>
#include <map>

#include "base/json.hpp"
#include "queue/engines/embedded/records.hpp"

namespace berth::embedded {
namespace {

using Verb = std::function<Json(Service&, const Json&)>;

// Makes a call from its arguments in JSON.
template <class Result, class... Parameters>
Verb verb(Result (Service::*method)(const Parameters&...)) {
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

const std::map<std::string, Verb>& verbs() {
  static const std::map<std::string, Verb> all = {
      {"alter", verb(&Service::alter)},
      {"cancel", verb(&Service::cancel)},
      {"configure", verb(&Service::configure)},
      {"explain", verb(&Service::explain)},
      {"hold", verb(&Service::hold)},
      {"jobs", verb(&Service::jobs)},
      {"mark_nodes", verb(&Service::mark_nodes)},
      {"nodes", verb(&Service::nodes)},
      {"policy", verb(&Service::policy)},
      {"queues", verb(&Service::queues)},
      {"release", verb(&Service::release)},
      {"reservations", verb(&Service::reservations)},
      {"reserve", verb(&Service::reserve)},
      {"reset", verb(&Service::reset)},
      {"resume", verb(&Service::resume)},
      {"run", verb(&Service::run)},
      {"set_match_policy", verb(&Service::set_match_policy)},
      {"signal", verb(&Service::signal)},
      {"sources", verb(&Service::sources)},
      {"stranded_by", verb(&Service::stranded_by)},
      {"submit", verb(&Service::submit)},
      {"unreserve", verb(&Service::unreserve)},
  };
  return all;
}

}  // namespace

std::optional<Json> perform_verb(Service& service, const std::string& name, const Json& arguments) {
  const auto known = verbs().find(name);
  return known == verbs().end() ? std::nullopt : std::make_optional(known->second(service, arguments));
}

}  // namespace berth::embedded
