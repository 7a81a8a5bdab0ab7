#pragma once

#include "managers/site_file.hpp"

// The library of the site's manager, which must be Torque or OpenPBS. It is loaded at run time, since no
// distribution has it to build against.
namespace berth::pbs {

bool library_is_available(const SiteFile& site);
// Throws if the library or the symbol is missing.
void* find_symbol(const SiteFile& site, const char* name);

template <class Signature>
Signature* function(const SiteFile& site, const char* name) {
  return reinterpret_cast<Signature*>(find_symbol(site, name));
}

}  // namespace berth::pbs
