#include "maui_policy/schedule/request_cache.hpp"

#include <utility>

#include "maui_policy/admission.hpp"

namespace berth {

std::shared_ptr<const SharedRequest> RequestCache::find_or_resolve(const Request& request,
                                                                   const Credentials& credentials,
                                                                   const Timeline& timeline,
                                                                   const SchedulerPolicy& policy,
                                                                   std::size_t jobs) {
  const bool queue_matters = policy.rules_for(credentials, Credential::queue) != nullptr;
  const std::string_view queue = queue_matters ? std::string_view(credentials[Credential::queue]) : "";
  const Lookup key{request, queue, most_hosts_for(credentials, policy)};
  if (const auto known = requests_.find(key); known != requests_.end()) return *known;

  constexpr std::size_t spare_requests = 1024;
  if (requests_.size() > 2 * jobs + spare_requests)
    std::erase_if(requests_, [](const auto& shared) { return shared.use_count() == 1; });
  SharedRequest shared{request, std::string(queue),
                       resolve(request, credentials, timeline.cluster(), policy)};
  bind_to_reservation(shared.resolved, request.reservation, timeline.reservations(), timeline.cluster());
  return *requests_.insert(std::make_shared<const SharedRequest>(std::move(shared))).first;
}

}  // namespace berth
