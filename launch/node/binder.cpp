#include "launch/node/binder.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "nodeagent/affinity.hpp"

namespace berth::launch {

Binder::Binder(const Binding& binding, const std::optional<Grant>& grant, std::size_t ranks,
               LocalRankRange on_machine)
    : narrowed_(grant && bind_to(grant->cpus)),
      on_machine_(narrowed_ ? LocalRankRange{0, ranks} : on_machine) {
  if (!binding.cpus.empty()) {
    if (!bind_to(binding.cpus)) {
      throw Error(fmt::format("-cpu-list names a CPU that this job does not have. It has {}.",
                              fmt::join(current_cpus(), ",")));
    }
    narrowed_ = true;
  }
  all_ = current_cpus();
  if (binding.level) places_ = group_cpus(all_, *binding.level);
}

// A place is the CPUs of one object of -bind-to, such as a core. If there are fewer places than ranks,
// consecutive ranks share one.
void Binder::move_to(std::size_t local_rank) const {
  if (places_.empty()) return;
  const std::size_t position = on_machine_.first + local_rank;
  set_cpus(places_[on_machine_.total <= places_.size() ? position
                                                       : position * places_.size() / on_machine_.total]);
}

void Binder::move_back() const {
  if (!places_.empty()) set_cpus(all_);
}

}  // namespace berth::launch
