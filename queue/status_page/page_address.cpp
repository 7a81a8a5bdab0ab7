#include "queue/status_page/page_address.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/text.hpp"

namespace berth::status_page {
namespace {

constexpr std::array<std::pair<const char*, std::int64_t PageAddress::*>, 5> numeric_parameters = {
    {{"hours", &PageAddress::hours},
     {"nodes", &PageAddress::nodes},
     {"offline", &PageAddress::offline},
     {"running", &PageAddress::running},
     {"after", &PageAddress::after}}};

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    encoded +=
        std::isalnum(byte) != 0 || letter == '.' ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace

PageAddress page_address(const std::multimap<std::string, std::string>& parameters) {
  const auto value = [&](const char* name) {
    const auto found = parameters.find(name);
    return found == parameters.end() ? "" : trim(found->second);
  };
  PageAddress address{std::string(value("user"))};
  for (const auto& [name, member] : numeric_parameters)
    address.*member = std::max<std::int64_t>(parse_integer(value(name)).value_or(0), 0);
  constexpr std::int64_t hours_in_a_week = 168;
  address.hours = std::min(address.hours, hours_in_a_week);
  return address;
}

std::string link_to(const PageAddress& address, std::string_view section, std::string_view text) {
  std::vector<std::string> parameters;
  if (!address.user.empty()) parameters.push_back("user=" + percent_encoded(address.user));
  for (const auto& [name, member] : numeric_parameters) {
    if (address.*member != 0) parameters.push_back(fmt::format("{}={}", name, address.*member));
  }
  return fmt::format(R"(<a href="/{}{}{}{}">{}</a>)", parameters.empty() ? "" : "?",
                     fmt::join(parameters, "&amp;"), section.empty() ? "" : "#", section, markup_text(text));
}

std::string job_url(std::string_view id) { return "/job?id=" + percent_encoded(id); }

TablePage table_page(const PageAddress& address, std::int64_t PageAddress::*skipped, std::size_t rows,
                     std::string_view section) {
  const auto total = static_cast<std::int64_t>(rows);
  if (total <= rows_on_page) return {0, rows, ""};
  const std::int64_t last_page = (total - 1) / rows_on_page * rows_on_page;
  const std::int64_t first = std::min(address.*skipped, last_page);
  const std::int64_t end = std::min(first + rows_on_page, total);
  const auto link = [&](std::int64_t from, std::string_view text) {
    PageAddress other = address;
    other.*skipped = std::clamp<std::int64_t>(from, 0, last_page);
    return other.*skipped == first ? "" : link_to(other, section, text);
  };
  return {
      static_cast<std::size_t>(first), static_cast<std::size_t>(end - first),
      fmt::format("<nav><span>{} to {} of {}</span>{}{}{}{}</nav>", first + 1, end, total, link(0, "first"),
                  link(first - rows_on_page, "previous"), link(end, "next"), link(last_page, "last"))};
}

}  // namespace berth::status_page
