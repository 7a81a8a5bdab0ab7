// Only the starter needs PAM, so it is loaded at run time, and its few declarations are repeated here.
#include "queue/starter/login_limits.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/error.hpp"

namespace berth::embedded {
namespace {

constexpr int pam_user_item = 2;
constexpr int pam_conversation_error = 19;
constexpr int pam_silent = 0x8000;

// A module asks its questions through this. There is nobody to answer them.
struct PamConversation {
  int (*converse)(int, const void**, void**, void*) = [](int, const void**, void**, void*) {
    return pam_conversation_error;
  };
  void* data = nullptr;
};

template <class Result = int, class... Arguments>
Result call_pam(void* library, const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(library, name))(arguments...);
}

}  // namespace

LoginLimits::LoginLimits() : library_(::dlopen("libpam.so.0", RTLD_LAZY)) {
  static const PamConversation conversation;
  if (library_ == nullptr || call_pam(library_, "pam_start", "berth", static_cast<const char*>(nullptr),
                                      &conversation, &handle_) != 0)
    throw Error("cannot start PAM, which gives jobs their users' limits.",
                "Install libpam, and run `berth setup local --apply`.");
}

// The session is never closed, since no process of root's stays with the job. pam_limits has nothing to undo.
void LoginLimits::apply(const std::string& user) const {
  int status = call_pam(library_, "pam_set_item", handle_, pam_user_item, user.c_str());
  if (status == 0) status = call_pam(library_, "pam_open_session", handle_, pam_silent);
  if (status != 0)
    throw Error(fmt::format("PAM refuses a session for {}: {}.", user,
                            call_pam<const char*>(library_, "pam_strerror", handle_, status)));
}

}  // namespace berth::embedded
