#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/connection.hpp"
#include "base/event_loop.hpp"
#include "base/message.hpp"
#include "managers/site_file.hpp"

namespace berth::torque {

// The Unix socket on which the scheduler takes setres, releaseres, setspri and runjob. It reads nothing from
// a caller who is not one of the site's managers.
class CommandListener {
 public:
  struct Handlers {
    std::function<bool(const std::string& user)> is_manager;
    // Returns the result, or throws.
    std::function<Json(const std::string& user, const std::string& name, const Json& arguments)> perform;
  };

  CommandListener(EventLoop& loop, const SiteFile& site, Handlers handlers);
  CommandListener(const CommandListener&) = delete;
  CommandListener& operator=(const CommandListener&) = delete;

 private:
  void accept_from(Fd listener);
  void serve(Fd socket);
  Json answer(const std::string& user, std::string_view request) const;

  EventLoop& loop_;
  Handlers handlers_;
  std::map<std::uint64_t, Connection> callers_;
  std::uint64_t next_caller_ = 0;
};

// Whether Torque's list of managers, such as "root@head,ann@*.example.org", has this user of this host.
bool is_listed_manager(std::string_view managers, const std::string& user, const std::string& host);

}  // namespace berth::torque
