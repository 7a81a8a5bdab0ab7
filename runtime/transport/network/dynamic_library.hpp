#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace berth::runtime {

// A path in the folder that holds this library of berth's.
inline std::filesystem::path beside_runtime(const std::filesystem::path& name) {
  static const int anchor = 0;
  Dl_info runtime{};
  ::dladdr(&anchor, &runtime);
  std::error_code gone;
  return std::filesystem::canonical(runtime.dli_fname, gone).parent_path() / name;
}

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

  // Loads the system's copy, which knows the site's hardware. If that is missing, or `will_do` refuses it,
  // this loads the copy that berth's archive brings, if there is one.
  static DynamicLibrary system_or_bundled(const std::string& file, const std::string& needed_by,
                                          bool (*will_do)(const DynamicLibrary&) = nullptr) {
    const std::filesystem::path bundled = beside_runtime("bundled/" + file);
    try {
      const DynamicLibrary system(file, RTLD_LOCAL, needed_by);
      if (will_do == nullptr || will_do(system) || !exists(bundled)) return system;
    } catch (const std::runtime_error&) {
      if (!exists(bundled)) throw;
    }
    return DynamicLibrary(bundled, RTLD_LOCAL, needed_by);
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
