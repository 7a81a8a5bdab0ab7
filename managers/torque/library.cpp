#include "managers/torque/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/error.hpp"

namespace berth::torque {
namespace {

constexpr const char* library_name = "libtorque.so.2";

void* load_library(const SiteFile& site) {
  static void* library = nullptr;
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
    throw Error(fmt::format("cannot load Torque's library: {}.", ::dlerror()),
                "Name the directory that holds its lib with `berth setup torque --prefix`.");
  }
  return symbol;
}

}  // namespace berth::torque
