#include "managers/torque/client.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <deque>

#include "base/text.hpp"
#include "managers/pbs/library.hpp"
#include "nodeagent/cpu_list.hpp"

namespace berth::torque {
namespace {

using pbs::AttributeLink;
using pbs::find_symbol;
using pbs::function;

class SlotCollector {
 public:
  void add(std::string_view name, std::string_view numbers) {
    const auto [position, is_new] = position_of_.emplace(name, list.size());
    if (is_new) list.emplace_back(name, std::set<int>{});
    list[position->second].second.merge(parse_cpu_list(std::string(numbers)));
  }

  SlotList list;

 private:
  std::map<std::string_view, std::size_t> position_of_;
};

}  // namespace

Client::Client(SiteFile site)
    : site_(std::move(site)),
      last_fault_(static_cast<int*>(find_symbol(site_, "pbs_errno"))),
      disconnect_(function<int(int)>(site_, "pbs_disconnect")),
      connection_(function<int(const char*)>(site_, "pbs_connect")(nullptr)) {
  if (connection_ >= 0) return;
  throw Error(fmt::format("cannot connect to Torque's server: error {}.", -connection_),
              "Check that pbs_server runs, and trqauthd on this machine.");
}

Client::~Client() { disconnect_(connection_); }

void Client::check(int result) const {
  if (result == 0) return;
  const int code = std::abs(result);
  // Old versions keep this text and new ones give a copy, so it cannot be freed.
  const char* const said = function<const char*(int)>(site_, "pbs_geterrmsg")(connection_);
  const std::string text = said != nullptr ? said : "";
  constexpr int first_code = 15001;
  constexpr int protocol_fault = 15033;
  if (code >= first_code && code != protocol_fault && !text.empty()) throw Refused(code, printable(text));
  throw Error(fmt::format("lost Torque's server: error {}.", code));
}

std::vector<Status> Client::take_status_list(void* list) const {
  if (list == nullptr) check(*last_fault_);
  return pbs::take_status_list(site_, list);
}

std::vector<Status> Client::status(const char* call, const std::string& name, const char* extension) const {
  *last_fault_ = 0;
  return take_status_list(function<void*(int, const char*, void*, const char*)>(site_, call)(
      connection_, name.c_str(), nullptr, extension));
}

Status Client::server() const {
  *last_fault_ = 0;
  auto all = take_status_list(
      function<void*(int, void*, const char*)>(site_, "pbs_statserver")(connection_, nullptr, nullptr));
  if (all.empty()) throw Error("Torque's server does not answer.");
  return std::move(all.front());
}

std::vector<Status> Client::queues() const { return status("pbs_statque", ""); }

std::vector<Status> Client::nodes(const std::string& name) const { return status("pbs_statnode", name); }

std::vector<Status> Client::jobs(const std::string& id) const {
  return status("pbs_statjob", id, id.empty() ? "exec_queue_only" : nullptr);
}

std::vector<Status> Client::jobs_modified_since(Time time) const {
  const std::string seconds = std::to_string(time.time_since_epoch().count());
  AttributeLink condition{nullptr, "mtime", nullptr, seconds.c_str(), AttributeLink::at_least};
  *last_fault_ = 0;
  return take_status_list(function<void*(int, AttributeLink*, const char*)>(site_, "pbs_selstat")(
      connection_, &condition, "exec_queue_only"));
}

void Client::alter(const std::string& job, const Attributes& changes) const {
  std::deque<AttributeLink> links;
  for (const auto& [name, value] : changes) {
    links.push_front({links.empty() ? nullptr : &links.front(), name.c_str(), nullptr, value.c_str(),
                      name == "Variable_List" ? AttributeLink::add : AttributeLink::set});
  }
  check(function<int(int, const char*, AttributeLink*, const char*)>(site_, "pbs_alterjob")(
      connection_, job.c_str(), &links.at(0), nullptr));
}

void Client::run(const std::string& job, const std::string& location) const {
  check(function<int(int, const char*, const char*, const char*)>(site_, "pbs_runjob")(
      connection_, job.c_str(), location.c_str(), nullptr));
}

void Client::signal(const std::string& job, const std::string& signal) const {
  check(function<int(int, const char*, const char*, const char*)>(site_, "pbs_sigjob")(
      connection_, job.c_str(), signal.c_str(), nullptr));
}

void Client::rerun(const std::string& job) const {
  check(
      function<int(int, const char*, const char*)>(site_, "pbs_rerunjob")(connection_, job.c_str(), nullptr));
}

void Client::remove(const std::string& job, const std::string& message) const {
  check(function<int(int, const char*, const char*)>(site_, "pbs_deljob")(connection_, job.c_str(),
                                                                          message.c_str()));
}

void Client::set_server_attribute(const std::string& name, const std::string& value) const {
  // These are MGR_CMD_SET and MGR_OBJ_SERVER.
  constexpr int set_command = 2;
  constexpr int server_object = 0;
  const auto dot = name.find('.');
  const std::string list = name.substr(0, dot);
  AttributeLink link{nullptr, list.c_str(), dot == std::string::npos ? nullptr : name.c_str() + dot + 1,
                     value.c_str(), AttributeLink::set};
  check(function<int(int, int, int, const char*, AttributeLink*, const char*)>(site_, "pbs_manager")(
      connection_, set_command, server_object, "", &link, nullptr));
}

SlotList parse_exec_host(std::string_view text) {
  SlotCollector hosts;
  for (const std::string_view host : split(text, '+')) {
    if (const auto slash = host.find('/'); slash != std::string_view::npos)
      hosts.add(host.substr(0, slash), host.substr(slash + 1));
  }
  return hosts.list;
}

SlotList parse_node_jobs(std::string_view text) {
  SlotCollector jobs;
  for (auto slash = text.find('/'); slash != std::string_view::npos; slash = text.find('/')) {
    const auto end = std::min(text.find(',', slash), text.size());
    jobs.add(trim(text.substr(slash + 1, end - slash - 1)), trim(text.substr(0, slash)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return jobs.list;
}

}  // namespace berth::torque
