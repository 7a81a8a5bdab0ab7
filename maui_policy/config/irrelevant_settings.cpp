#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

struct Topic {
  // A name that ends in "*" is a prefix.
  std::string_view parameters;
  std::string_view why;
};

constexpr std::array<Topic, 11> irrelevant_topics = {{
    {"SERVERHOST SERVERPORT SERVERNAME SERVERHOMEDIR SERVERCONFIGFILE SCHEDCFG CLIENTCFG CLIENTTIMEOUT "
     "MCSOCKETPROTOCOL "
     "ADMIN* LOCKFILE TOOLSDIR CHECKPOINT* DEFAULTDOMAIN DISPLAYFLAGS USEJOBREGEX",
     "it is about Maui's own server and clients"},
    {"LOG* USESYSLOG PLOT* TRAP*", "it is about Maui's logs and statistics"},
    {"RMCFG RMTYPE RMNAME RMHOST RMSERVER RMPORT RMEPORT RMNMPORT RMTIMEOUT RMAUTHTYPE",
     "it says how Maui reaches the resource manager"},
    {"RMPOLLINTERVAL NODEPOLLFREQUENCY JOBAGGREGATIONTIME MAXSLEEPITERATION NODESYNCTIME JOBSYNCTIME "
     "NODEPURGETIME "
     "JOBPURGETIME",
     "berth acts on events, and does not poll"},
    {"DEFERTIME DEFERCOUNT DEFERSTARTCOUNT", "berth never defers a job that waits for room"},
    {"ENABLEMULTIREQJOBS ENABLEMULTINODEJOBS", "berth always takes such jobs"},
    {"RESDEPTH", "berth has no limit on a node's reservations"},
    {"ENFORCERESOURCELIMITS", "Maui has no such parameter either; RESOURCELIMITPOLICY needs no switch"},
    {"FEATURENODETYPEHEADER", "it only describes the nodes"},
    {"NODEDOWNSTATEDELAYTIME RESERVATIONRETRYTIME",
     "berth moves a job reservation as soon as one of its nodes is down"},
    {"SIM*", "it is for Maui's simulator; see `berth simulate`"},
}};

}  // namespace

OptionalVerdict read_irrelevant_setting(const Setting& setting) {
  const auto is_mode =
      setting.parameter == "SERVERMODE" || (setting.parameter == "SCHEDCFG" && setting.attribute == "MODE");
  if (is_mode)
    return same_ignoring_case(setting.value, "NORMAL") ? honoured : unsupported("berth starts real jobs");
  if (setting.parameter == "AMCFG" && setting.attribute == "TYPE" &&
      same_ignoring_case(setting.value, "NONE"))
    return irrelevant("it turns the allocation manager off");
  const auto matches = [&](std::string_view name) {
    return name.ends_with('*') ? setting.parameter.starts_with(name.substr(0, name.size() - 1))
                               : setting.parameter == name;
  };
  for (const Topic& topic : irrelevant_topics) {
    if (std::ranges::any_of(words(topic.parameters), matches)) return irrelevant(std::string(topic.why));
  }
  return std::nullopt;
}

}  // namespace berth
