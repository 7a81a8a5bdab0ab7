#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/command_line.hpp"
#include "cli/common/commands.hpp"
#include "maui_policy/config/settings_in_force.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

// The name with its index, as in "USERCFG[ann]".
std::string parameter_of(const Setting& setting) {
  return setting.index.empty() ? setting.parameter : fmt::format("{}[{}]", setting.parameter, setting.index);
}

std::string value_of(const Setting& setting) {
  if (setting.attribute.empty()) return setting.value;
  const char* const mark = setting.value.find(' ') == std::string::npos ? "" : "'";
  return fmt::format("{0}{1}={3}{2}{3}", setting.attribute,
                     setting.qualifier.empty() ? "" : "[" + setting.qualifier + "]", setting.value, mark);
}

}  // namespace

int showconfig(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "showconfig [-v]",
             .summary = "Print the running scheduler's settings, in the form of maui.cfg. `berth doctor` "
                        "says which of them berth\n"
                        "honours.",
             .example = "showconfig -v | grep FS",
             .options = {{"verbose,v", nullptr, "add the defaults of the parameters that are not set"},
                         json_option}},
            arguments);
  const std::vector<Setting> settings = settings_in_force(
      open_scheduling_engine("showconfig", "Use `scontrol show config`.")->sources(), line.has("verbose"));
  if (line.has("json")) {
    print_json(json_list(settings, [](const Setting& setting) {
      return Json{{"parameter", setting.parameter},
                  {"index", text_or_null(setting.index)},
                  {"attribute", text_or_null(setting.attribute)},
                  {"qualifier", text_or_null(setting.qualifier)},
                  {"value", setting.value}};
    }));
    return 0;
  }
  for (const Setting& setting : settings) fmt::print("{:30} {}\n", parameter_of(setting), value_of(setting));
  return 0;
}

}  // namespace berth::cli
