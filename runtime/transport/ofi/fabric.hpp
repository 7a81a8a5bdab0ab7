#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/transport/network/dynamic_library.hpp"
#include "runtime/transport/ofi/offer.hpp"

namespace berth::runtime::ofi {

// libfabric, loaded, and what it offers on this machine.
class Fabric {
 public:
  // `node` is this node's name.
  explicit Fabric(const std::string& node);

  // The offers that can carry berth's packets to another machine, and whose link is not down.
  const std::vector<Offer>& offers() const { return offers_; }
  const DynamicLibrary& library() const { return library_; }

 private:
  DynamicLibrary library_;
  std::unique_ptr<fi_info, void (*)(fi_info*)> infos_;
  std::vector<Offer> offers_;
};

// How many of the low bits of a tag the provider matches.
int tag_bits_of(const fi_info& info);

// Returns the name of an RDMA or Slingshot adapter of this machine that has an active port, or "".
std::string active_adapter();

}  // namespace berth::runtime::ofi
