#include "managers/pbs/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/error.hpp"

namespace berth::pbs {
namespace {

void* load_library(const SiteFile& site) {
  static void* library = nullptr;
  const char* const library_name = traits_of(site.manager).pbs_library;
  for (const char* const directory : {"/lib64/", "/lib/"}) {
    if (library == nullptr)
      library =
          ::dlopen(((site.prefix.empty() ? "" : site.prefix + directory) + library_name).c_str(), RTLD_LAZY);
  }
  return library;
}

}  // namespace

bool library_is_available(const SiteFile& site) { return load_library(site) != nullptr; }

void* find_symbol(const SiteFile& site, const char* name) {
  void* const library = load_library(site);
  void* const symbol = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (symbol == nullptr) {
    throw Error(fmt::format("cannot load {}'s library: {}.", traits_of(site.manager).title, ::dlerror()),
                fmt::format("Name the directory that holds its lib with `berth setup {} --prefix`.",
                            to_string(site.manager)));
  }
  return symbol;
}

}  // namespace berth::pbs
