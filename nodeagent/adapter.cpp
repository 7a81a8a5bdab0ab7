#include "nodeagent/adapter.hpp"

#include <algorithm>

namespace berth {

namespace {

AdapterFamily infinipath(std::string_view driver, std::string_view device_prefix) {
  return {.driver = driver,
          .device_prefix = device_prefix,
          .device_file = "/dev/ipath",
          .library = "libpsm_infinipath.so.1",
          .ranks_per_context = 4,
          .unit_variable = "IPATH_UNIT",
          .limit_variable = "PSM_SHAREDCONTEXTS_MAX",
          .devices_variable = "PSM_DEVICES",
          .sharing_variable = "PSM_SHAREDCONTEXTS",
          .extra_variables = {"PSM_MULTIRAIL=0", "IPATH_NO_CPUAFFINITY=1", "PSM_RANKS_PER_CONTEXT"}};
}

}  // namespace

const std::array<AdapterFamily, 3>& adapter_families() {
  static const std::array<AdapterFamily, 3> known = {
      infinipath("ib_qib", "qib"), infinipath("ib_ipath", "ipath"),
      AdapterFamily{.driver = "hfi1",
                    .device_prefix = "hfi1_",
                    .device_file = "/dev/hfi1_",
                    .library = "libpsm2.so.2",
                    .ranks_per_context = 8,
                    .unit_variable = "HFI_UNIT",
                    .limit_variable = "PSM2_MAX_CONTEXTS_PER_JOB",
                    .devices_variable = "PSM2_DEVICES",
                    .sharing_variable = "PSM2_SHAREDCONTEXTS",
                    .extra_variables = {"PSM2_MULTI_EP=0", "PSM2_MULTIRAIL=0", "HFI_NO_CPUAFFINITY=1",
                                        "PSM2_RANKS_PER_CONTEXT"}}};
  return known;
}

const AdapterFamily* family_of(std::string_view driver) {
  const auto* const found = std::ranges::find(adapter_families(), driver, &AdapterFamily::driver);
  return found == adapter_families().end() ? nullptr : found;
}

}  // namespace berth
