#include "maui_policy/config/fair_share_files.hpp"

#include "base/text.hpp"

namespace berth {

std::optional<Time> fair_share_interval(std::string_view file_name) {
  constexpr std::string_view prefix = "FS.";
  return file_name.starts_with(prefix) ? parse_epoch(file_name.substr(prefix.size())) : std::nullopt;
}

std::vector<PastUsage> parse_fair_share_file(std::string_view text, Time interval) {
  constexpr PerCredential<std::string_view> kinds = {{"user", "group", "acct", "class", "qos"}};
  std::vector<PastUsage> usage;
  for (const Line& line : content_lines(text)) {
    const auto fields = words(line.text);
    const auto amount = fields.size() == 3 ? parse_number(fields[2]) : std::nullopt;
    if (!amount || *amount <= 0) continue;
    const auto kind = find_enum<Credential>(kinds.values, fields[0]);
    // Older versions of Maui write TOTAL for the whole cluster.
    if (kind || fields[0] == "sched" || fields[0] == "TOTAL")
      usage.push_back({kind, std::string(fields[1]), interval, *amount});
  }
  return usage;
}

}  // namespace berth
