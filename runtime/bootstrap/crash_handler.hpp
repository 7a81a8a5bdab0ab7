#pragma once

#include "runtime/bootstrap/launcher_support.hpp"

namespace berth::runtime {

// Lets berth's launcher read this rank's stack (launch/node/stacks/stack_reader.hpp). Under other launchers
// it does nothing.
//
// While this object exists, a rank that crashes tells the launcher and waits for its answer. The signal then
// has the effect that it would have had anyway, so the exit status and any core dump stay the same. A signal
// that the program already handles is left alone, since a JVM, for one, recovers from SIGSEGV. The exception
// is gfortran's handler, which always ends the process, and which runs after the launcher has answered.
class CrashHandler {
 public:
  explicit CrashHandler(const LauncherSupport& launcher);
  CrashHandler(const CrashHandler&) = delete;
  CrashHandler& operator=(const CrashHandler&) = delete;
  ~CrashHandler() { uninstall_(); }

 private:
  // The MPI and OpenSHMEM libraries each have a copy of the handler, and one may destroy what the other made.
  void (*uninstall_)() = [] {};
};

}  // namespace berth::runtime
