#include "maui_policy/schedule/request_cache.hpp"

#include <utility>

#include "maui_policy/admission.hpp"

namespace berth {

std::shared_ptr<const SharedRequest> RequestCache::find_or_resolve(const Request& request,
                                                                   const Credentials& credentials,
                                                                   const Timeline& timeline,
                                                                   const SchedulerPolicy& policy,
                                                                   std::size_t jobs) {
  const HostRules rules = host_rules_for(credentials, policy);
  const Lookup key{request, rules};
  if (const auto known = requests_.find(key); known != requests_.end()) return *known;

  constexpr std::size_t spare_requests = 1024;
  if (requests_.size() > 2 * jobs + spare_requests)
    std::erase_if(requests_, [](const auto& shared) { return shared.use_count() == 1; });
  SharedRequest shared{request, rules, resolve(request, rules, timeline.cluster(), policy)};
  bind_to_reservation(shared.resolved, request.reservation, timeline.reservations(), timeline.cluster());
  return *requests_.insert(std::make_shared<const SharedRequest>(std::move(shared))).first;
}

}  // namespace berth
