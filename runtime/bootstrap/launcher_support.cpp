#include "runtime/bootstrap/launcher_support.hpp"

#include <string>
#include <utility>

namespace berth::runtime {

LauncherSupport ask_launcher(const PmiClient& pmi) {
  DescriptorPair attached;
  // "RECORD_INDEX,ANCESTOR"
  const std::string value = pmi.setting("berth-launcher", &attached);
  const pid_t launcher = pmi.launcher_pid();
  if (value.empty()) return {.ancestor = launcher};
  // The launcher's process ids are valid here only if it is in this PID namespace.
  const pid_t ancestor = launcher != 0 ? std::stoi(value.substr(value.find(',') + 1)) : 0;
  return {std::move(attached[0]), std::stoul(value), std::move(attached[1]), ancestor};
}

}  // namespace berth::runtime
