#pragma once

// Marks a fast path, into which the compiler inlines all that it calls. With AddressSanitizer's checks in
// each copy, that would take several times as long to compile, and would check nothing more.
#ifdef __SANITIZE_ADDRESS__
#define BERTH_FLATTEN
#else
#define BERTH_FLATTEN [[gnu::flatten]]
#endif
