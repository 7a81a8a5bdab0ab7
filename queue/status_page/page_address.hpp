#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "queue/job_id.hpp"

namespace berth::status_page {

inline constexpr std::int64_t rows_on_page = 50;

// The parameters in the overview's URL. Each member has its parameter's name.
struct PageAddress {
  // If this is not empty, only this user's jobs are listed and coloured.
  std::string user;
  // The length of the timeline. With 0, it suits the jobs.
  std::int64_t hours = 0;
  // How many rows of each table are on earlier pages.
  std::int64_t nodes = 0;
  std::int64_t offline = 0;
  std::int64_t running = 0;
  // The waiting jobs are too many to count off, so their page begins after this key.
  JobKey after = 0;
};

// A value that makes no sense counts as absent.
PageAddress page_address(const std::multimap<std::string, std::string>& parameters);

// A link to a section of the overview.
std::string link_to(const PageAddress& address, std::string_view section, std::string_view text);
// The URL of a job's page, which needs no further escaping in an attribute.
std::string job_url(std::string_view id);

// The rows of a table that are on this page, and links to the other pages.
struct TablePage {
  std::size_t first = 0;
  std::size_t size = 0;
  std::string links_html;
};
// `skipped` is the table's member of the address.
TablePage table_page(const PageAddress& address, std::int64_t PageAddress::*skipped, std::size_t rows,
                     std::string_view section);

}  // namespace berth::status_page
