// Makes the dynamic loader take berth's MPI libraries, wherever a program would look for its own.
//
// LD_LIBRARY_PATH is not always enough. A DT_RPATH comes before it, as in all of conda's packages, a script
// may change it, and dlopen may be given a path. LD_PRELOAD would need to know the program's ABI beforehand.
// So this is an audit module, which the loader consults for every library that it looks for: see
// rtld-audit(7). mpirun names it in LD_AUDIT (launch/linkage.hpp).
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char* last_part(const char* path) {
  const char* const slash = strrchr(path, '/');
  return slash != NULL ? slash + 1 : path;
}

// Returns the path of berth's library with the file's soname, or null. The soname is the file's name up to
// the end of its first version number, such as libmpi.so.40 for libmpi.so.40.30.4.
static char* own_library_for(const char* file) {
  static char path[PATH_MAX];
  const char* const name = last_part(file);
  const char* const suffix = strstr(name, ".so.");
  Dl_info module;
  if (suffix == NULL || dladdr(path, &module) == 0) return NULL;
  const char* const version = suffix + strlen(".so.");
  const int folder_length = (int)(last_part(module.dli_fname) - module.dli_fname);
  const int soname_length = (int)(version + strcspn(version, ".") - name);
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling): glibc has no
  // snprintf_s.
  snprintf(path, sizeof path, "%.*s%.*s", folder_length, module.dli_fname, soname_length, name);
  return access(path, R_OK) == 0 ? path : NULL;
}

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

// The loader calls this with the name that was asked for, and then with each path that it is about to try.
// NOLINTNEXTLINE(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
char* la_objsearch(const char* name, uintptr_t* cookie, unsigned stage) {
  (void)cookie;
  (void)stage;
  if (strncmp(last_part(name), "libmpi", strlen("libmpi")) != 0) return (char*)name;
  char* own = own_library_for(name);
  // A name without a version, such as libmpi.so, shows its ABI only by the file that it links to.
  char target[PATH_MAX];
  if (own == NULL && strchr(name, '/') != NULL && realpath(name, target) != NULL)
    own = own_library_for(target);
  return own != NULL ? own : (char*)name;
}
