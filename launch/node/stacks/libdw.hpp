#pragma once

#include <dlfcn.h>
#include <elfutils/libdwfl.h>

#include <string>

#include "base/error.hpp"

namespace berth::launch {

// The functions of elfutils' libdw that berth calls. The library stays loaded until the process ends.
class Libdw {
  void* handle_ = ::dlopen("libdw.so.1", RTLD_LAZY);

  template <class Function>
  Function* find(const char* name) const {
    void* const address = handle_ != nullptr ? ::dlsym(handle_, name) : nullptr;
    if (address == nullptr) throw Error(std::string("it needs elfutils' libdw: ") + ::dlerror());
    return reinterpret_cast<Function*>(address);
  }

 public:
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name that is declared.
#define BERTH_LIBDW(name) decltype(&::name) name = find<decltype(::name)>(#name)
  BERTH_LIBDW(dwarf_attr_integrate);
  BERTH_LIBDW(dwarf_diename);
  BERTH_LIBDW(dwarf_filesrc);
  BERTH_LIBDW(dwarf_formstring);
  BERTH_LIBDW(dwarf_formudata);
  BERTH_LIBDW(dwarf_getsrc_die);
  BERTH_LIBDW(dwarf_getsrcfiles);
  BERTH_LIBDW(dwarf_haspc);
  BERTH_LIBDW(dwarf_getscopes);
  BERTH_LIBDW(dwarf_getscopes_die);
  BERTH_LIBDW(dwarf_lineno);
  BERTH_LIBDW(dwarf_linesrc);
  BERTH_LIBDW(dwarf_tag);
  BERTH_LIBDW(dwfl_addrmodule);
  BERTH_LIBDW(dwfl_begin);
  BERTH_LIBDW(dwfl_end);
  BERTH_LIBDW(dwfl_frame_pc);
  BERTH_LIBDW(dwfl_getmodules);
  BERTH_LIBDW(dwfl_getthread_frames);
  BERTH_LIBDW(dwfl_linux_proc_attach);
  BERTH_LIBDW(dwfl_linux_proc_find_elf);
  BERTH_LIBDW(dwfl_linux_proc_report);
  BERTH_LIBDW(dwfl_module_addrdie);
  BERTH_LIBDW(dwfl_module_addrinfo);
  BERTH_LIBDW(dwfl_module_info);
  BERTH_LIBDW(dwfl_module_nextcu);
  BERTH_LIBDW(dwfl_report_end);
  BERTH_LIBDW(dwfl_standard_find_debuginfo);
#undef BERTH_LIBDW
};

// Loads the library at the first call. Throws if it is not installed.
inline const Libdw& libdw() {
  static const Libdw library;
  return library;
}

}  // namespace berth::launch
