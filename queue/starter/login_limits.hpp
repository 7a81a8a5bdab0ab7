#pragma once

#include <string>

namespace berth::embedded {

// Applies a user's resource limits from /etc/security/limits.conf, as a login does. It does so through the
// PAM service `berth`, whose file `berth setup local` writes.
class LoginLimits {
 public:
  // This loads PAM and its modules, which is slow, so it is done once and not for each job.
  LoginLimits();

  // Only a forked child may call this, while it is still root.
  void apply(const std::string& user) const;

 private:
  void* library_;
  void* handle_ = nullptr;
};

}  // namespace berth::embedded
