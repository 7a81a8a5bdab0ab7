#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace berth::runtime {

// A library that only some jobs need. It stays loaded, since it may have exit handlers.
class DynamicLibrary {
 public:
  explicit DynamicLibrary(const std::string& file, int scope = RTLD_LOCAL,
                          const std::string& needed_by = "a job across nodes") {
    // Without these, PSM and PSM2 (which libfabric loads too) would take over the program's signals, and
    // write crash files.
    ::setenv("IPATH_NO_BACKTRACE", "1", 0);
    ::setenv("HFI_NO_BACKTRACE", "1", 0);
    handle_ = ::dlopen(file.c_str(), RTLD_LAZY | scope);
    if (handle_ == nullptr) throw std::runtime_error(needed_by + " needs " + ::dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    void* const address = ::dlsym(handle_, name);
    if (address == nullptr) throw std::runtime_error(::dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace berth::runtime

#define BERTH_FIND(library, function) (library).find<decltype(function)>(#function)
