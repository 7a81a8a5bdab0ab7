#include "base/signals.hpp"

#include <csignal>
#include <map>

#include "base/text.hpp"

namespace berth {

std::optional<int> signal_number(std::string_view text) {
  // glibc has such a table only from 2.32.
  static const std::map<std::string, int> numbers = {
      {"HUP", SIGHUP},       {"INT", SIGINT},   {"QUIT", SIGQUIT},   {"ILL", SIGILL},   {"TRAP", SIGTRAP},
      {"ABRT", SIGABRT},     {"BUS", SIGBUS},   {"FPE", SIGFPE},     {"KILL", SIGKILL}, {"USR1", SIGUSR1},
      {"SEGV", SIGSEGV},     {"USR2", SIGUSR2}, {"PIPE", SIGPIPE},   {"ALRM", SIGALRM}, {"TERM", SIGTERM},
      {"STKFLT", SIGSTKFLT}, {"CHLD", SIGCHLD}, {"CONT", SIGCONT},   {"STOP", SIGSTOP}, {"TSTP", SIGTSTP},
      {"TTIN", SIGTTIN},     {"TTOU", SIGTTOU}, {"URG", SIGURG},     {"XCPU", SIGXCPU}, {"XFSZ", SIGXFSZ},
      {"VTALRM", SIGVTALRM}, {"PROF", SIGPROF}, {"WINCH", SIGWINCH}, {"POLL", SIGPOLL}, {"IO", SIGIO},
      {"PWR", SIGPWR},       {"SYS", SIGSYS}};
  std::string name = upper_case(text);
  if (name.starts_with("SIG")) name.erase(0, 3);
  if (const auto named = numbers.find(name); named != numbers.end()) return named->second;
  const auto number = parse_integer(name);
  if (!number || *number < 0 || *number >= NSIG) return std::nullopt;
  return static_cast<int>(*number);
}

}  // namespace berth
