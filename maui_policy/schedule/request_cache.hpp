#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "maui_policy/admission.hpp"
#include "maui_policy/resolved_request.hpp"
#include "maui_policy/schedule/timeline.hpp"
#include "maui_policy/scheduler_policy.hpp"

namespace berth {

// A request together with its resolved form. All the jobs that ask for the same resources from the same nodes
// point to one of these, so the scheduler compares their requests by comparing two pointers.
struct SharedRequest {
  // This is the first such job's request. Only the members that Request::geometry lists hold for the others.
  Request request;
  HostRules rules;
  ResolvedRequest resolved;
};

// Resolves each distinct request once. Resolving may look at every node, and a long queue has few distinct
// requests.
class RequestCache {
 public:
  // `jobs` is how many jobs the schedule has. Once the cache is much larger than that, it drops the requests
  // that no job uses.
  std::shared_ptr<const SharedRequest> find_or_resolve(const Request& request, const Credentials& credentials,
                                                       const Timeline& timeline,
                                                       const SchedulerPolicy& policy, std::size_t jobs);

 private:
  // Everything that the resolved form of a request depends on, within one site.
  struct Lookup {
    const Request& request;
    const HostRules& rules;
  };
  struct ByLookup {
    using is_transparent = void;

    static auto tied(const Lookup& key) { return std::tuple(key.request.geometry(), std::tie(key.rules)); }
    static auto tied(const std::shared_ptr<const SharedRequest>& shared) {
      return tied(Lookup{shared->request, shared->rules});
    }
    bool operator()(const auto& a, const auto& b) const { return tied(a) < tied(b); }
  };

  std::set<std::shared_ptr<const SharedRequest>, ByLookup> requests_;
};

}  // namespace berth
