#include "managers/openpbs/client.hpp"

#include <fmt/format.h>

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "managers/configured_managers.hpp"
#include "managers/pbs/library.hpp"

namespace berth::openpbs {

Client::Client(SiteFile site)
    : site_(std::move(site)),
      last_fault_(pbs::function<int*()>(site_, "__pbs_errno_location")()),
      disconnect_(pbs::function<int(int)>(site_, "pbs_disconnect")),
      connection_(pbs::function<int(const char*)>(site_, "pbs_connect")(nullptr)) {
  if (connection_ >= 0) return;
  throw Error(fmt::format("cannot connect to OpenPBS's server: error {}.", *last_fault_),
              fmt::format("Check that pbs_server runs, and that {} names it.", openpbs_conf_file().native()));
}

Client::~Client() { disconnect_(connection_); }

std::vector<pbs::Status> Client::take(void* list) const {
  constexpr int unknown_job = 15001;
  if (list == nullptr && *last_fault_ != 0 && *last_fault_ != unknown_job) {
    const char* const text = pbs::function<const char*(int)>(site_, "pbs_geterrmsg")(connection_);
    throw Error(fmt::format("OpenPBS's server gives error {}: {}", *last_fault_,
                            printable(text != nullptr ? text : "it has not said why.")));
  }
  return pbs::take_status_list(site_, list);
}

std::vector<pbs::Status> Client::status(const char* call, const std::string& name,
                                        const char* extension) const {
  *last_fault_ = 0;
  return take(pbs::function<void*(int, const char*, void*, const char*)>(site_, call)(
      connection_, name.c_str(), nullptr, extension));
}

pbs::Status Client::server() const {
  *last_fault_ = 0;
  return take(pbs::function<void*(int, void*, const char*)>(site_, "pbs_statserver")(connection_, nullptr,
                                                                                     nullptr))
      .at(0);
}

std::vector<pbs::Status> Client::jobs_numbered(std::int64_t number) const {
  const pbs::Status own = server();
  // The server refuses to look among finished jobs if it keeps none.
  const char* const extension = own.is_true("job_history_enable") ? "xt" : "t";
  std::vector<pbs::Status> found = status("pbs_statjob", fmt::format("{}.{}", number, own.name), extension);
  return !found.empty() ? found : status("pbs_statjob", fmt::format("{}[].{}", number, own.name), extension);
}

std::vector<HostCores> parse_exec_host(std::string_view text) {
  std::vector<HostCores> hosts;
  std::map<std::string_view, std::size_t> position_of;
  for (const std::string_view chunk : split(text, '+')) {
    if (chunk.empty()) continue;
    const std::string_view host = chunk.substr(0, chunk.find_first_of(":/"));
    const auto [position, is_new] = position_of.emplace(host, hosts.size());
    if (is_new) hosts.push_back({std::string(host), {}});
    const auto star = chunk.find('*');
    const auto cores = star == std::string_view::npos ? 1 : parse_integer(chunk.substr(star + 1));
    if (!cores || *cores < 0 || *cores > most_slots_per_node.count)
      throw Error(fmt::format("{} in exec_host is not of the form HOST/NUMBER*CORES.", quote(chunk)));
    hosts[position->second].cores += Slots{*cores};
  }
  return hosts;
}

}  // namespace berth::openpbs
