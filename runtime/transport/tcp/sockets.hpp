#pragma once

#include <cstdint>
#include <string>

#include "runtime/support/descriptor.hpp"

// tcp/ connects processes of different jobs, which have no launcher, segment or network driver in common.
namespace berth::runtime::tcp {

// Listens on all of this machine's IPv4 addresses, at a port that the kernel chooses.
class Listener {
 public:
  Listener();

  std::uint16_t port() const { return port_; }
  int descriptor() const { return socket_.get(); }
  // Returns no descriptor if nobody is waiting.
  Descriptor accept() const;

 private:
  Descriptor socket_;
  std::uint16_t port_;
};

// This needs no help from the listening process, since its kernel completes the connection.
Descriptor connect_to(const std::string& host, std::uint16_t port);

}  // namespace berth::runtime::tcp
