#include "queue/sched/connection_probes.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <set>

#include "base/fd.hpp"
#include "base/tcp.hpp"

namespace berth::torque {

using boost::asio::ip::tcp;
using boost::system::error_code;

struct ConnectionProbes::Probe {
  Probe(boost::asio::io_context& context, std::string its_host, std::string its_port)
      : host(std::move(its_host)),
        port(std::move(its_port)),
        resolver(context),
        socket(context),
        timer(context) {}

  void close() {
    is_over = true;
    error_code ignored;
    socket.close(ignored);
    timer.cancel();
  }

  std::string host;
  std::string port;
  tcp::resolver resolver;
  tcp::socket socket;
  boost::asio::steady_timer timer;
  bool is_hung = false;
  bool is_over = false;
};

ConnectionProbes::ConnectionProbes(EventLoop& loop, std::function<void(const std::string&)> changed)
    : loop_(loop), changed_(std::move(changed)) {}

ConnectionProbes::~ConnectionProbes() = default;

void ConnectionProbes::start(const std::string& host, const std::string& port) {
  if (is_pending(host)) return;
  constexpr std::size_t other_files = 1024;
  allow_open_files(probes_.size() + other_files);
  const auto probe = probes_[host] = std::make_shared<Probe>(loop_.context(), host, port);
  connect(probe);
  probe->timer.expires_after(answer_timeout);
  probe->timer.async_wait([this, probe](error_code /*fault*/) {
    if (probe->is_over) return;
    // A slow name server says nothing about the daemon.
    if (!probe->socket.is_open()) return finish(probe);
    probe->is_hung = true;
    changed_(probe->host);
  });
}

void ConnectionProbes::connect(const std::shared_ptr<Probe>& probe) {
  const auto connected = [this, probe](error_code fault) {
    if (probe->is_over) return;
    if (fault == boost::asio::error::timed_out) {
      // The machine drops packets, so the server's own calls to it would hang too.
      probe->socket.close(fault);
      return connect(probe);
    }
    if (fault) return finish(probe);
    // Without keepalive, a machine that reboots would never end this connection.
    tune_connection(probe->socket.native_handle(), std::chrono::minutes(1));
    probe->socket.shutdown(tcp::socket::shutdown_send, fault);
    probe->socket.async_wait(tcp::socket::wait_read, [this, probe](error_code /*fault*/) { finish(probe); });
  };
  // Torque speaks only IPv4.
  probe->resolver.async_resolve(tcp::v4(), probe->host, probe->port, tcp::resolver::numeric_service,
                                [this, probe, connected](error_code fault, const auto& addresses) {
                                  if (fault || probe->is_over) return finish(probe);
                                  probe->socket.async_connect(*addresses.begin(), connected);
                                });
}

void ConnectionProbes::finish(const std::shared_ptr<Probe>& probe) {
  if (probe->is_over) return;
  cancel(probe->host);
  changed_(probe->host);
}

void ConnectionProbes::cancel(const std::string& host) {
  if (const auto entry = probes_.extract(host)) entry.mapped()->close();
}

bool ConnectionProbes::is_hung(const std::string& host) const {
  const auto found = probes_.find(host);
  return found != probes_.end() && found->second->is_hung;
}

std::vector<std::string> find_hung_hosts(const std::map<std::string, std::string>& ports) {
  EventLoop loop;
  std::set<std::string> unsettled;
  ConnectionProbes probes(loop, [&](const std::string& host) {
    unsettled.erase(host);
    if (unsettled.empty()) loop.stop();
  });
  for (const auto& [host, port] : ports) {
    unsettled.insert(host);
    probes.start(host, port);
  }
  loop.run();
  std::vector<std::string> hung;
  for (const auto& [host, port] : ports) {
    if (probes.is_hung(host)) hung.push_back(host);
  }
  return hung;
}

}  // namespace berth::torque
