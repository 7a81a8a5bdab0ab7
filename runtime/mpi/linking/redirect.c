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
#include <sys/auxv.h>
#include <unistd.h>

static const char* last_part(const char* path) {
  const char* const slash = strrchr(path, '/');
  return slash != NULL ? slash + 1 : path;
}

// Returns the path of a file in this module's folder, or null. At most `length` characters of its name count.
static char* own_file(const char* name, int length) {
  static char path[PATH_MAX];
  Dl_info module;
  if (dladdr(path, &module) == 0) return NULL;
  const int folder_length = (int)(last_part(module.dli_fname) - module.dli_fname);
  snprintf(path, sizeof path, "%.*s%.*s", folder_length, module.dli_fname, length, name);
  return access(path, R_OK) == 0 ? path : NULL;
}

// Returns the path of berth's library with the file's soname, or null. The soname is the file's name up to
// the end of its first version number, such as libmpi.so.40 for libmpi.so.40.30.4.
static char* own_library_for(const char* file) {
  const char* const name = last_part(file);
  const char* const suffix = strstr(name, ".so.");
  if (suffix == NULL) return NULL;
  const char* const version = suffix + strlen(".so.");
  return own_file(name, (int)(version + strcspn(version, ".") - name));
}

// The loader has relocated the addresses in the dynamic section, unless that section is read-only.
static const void* dynamic_table(const struct link_map* object, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = object->l_ld; entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != tag) continue;
    const ElfW(Addr) base = entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0;
    return (const void*)(base + entry->d_un.d_ptr);  // NOLINT(performance-no-int-to-ptr)
  }
  return NULL;
}

static int refers_weakly_to(const char* function, const struct link_map* object) {
  const ElfW(Sym)* const symbols = dynamic_table(object, DT_SYMTAB);
  const char* const names = dynamic_table(object, DT_STRTAB);
  const uint32_t* const hash_table = dynamic_table(object, DT_GNU_HASH);
  if (symbols == NULL || names == NULL || hash_table == NULL) return 0;
  // The table's second word is the index of the first hashed symbol. The undefined ones come before that.
  for (uint32_t index = 0; index < hash_table[1]; ++index) {
    if (strcmp(names + symbols[index].st_name, function) == 0)
      return ELF64_ST_BIND(symbols[index].st_info) == STB_WEAK;
  }
  return 0;
}

static char** arguments;
static int has_loaded_program;

// glibc passes a constructor the arguments of main.
__attribute__((constructor)) static void remember_arguments(int count, char** given) {
  (void)count;
  arguments = given;
}

// With an audit module, glibc lays out thread-local storage before it knows the program's libraries. One that
// needs much static storage, as jemalloc does, then fails to load, and LeakSanitizer crashes on the storage
// of the others.
static int is_harmed_by_auditing(const struct link_map* library) {
  enum { SPARE_STATIC_TLS = 512 };
  const char* const name = last_part(library->l_name);
  if (strstr(name, "libasan") == name || strstr(name, "liblsan") == name) return 1;
  int needs_static_tls = 0;
  for (const ElfW(Dyn)* entry = library->l_ld; entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FLAGS) needs_static_tls = (entry->d_un.d_val & DF_STATIC_TLS) != 0;
  }
  // The program itself has no name here, and its storage has been laid out rightly.
  if (!needs_static_tls || *name == '\0' || library->l_addr == 0) return 0;
  const char* const start = (const char*)library->l_addr;  // NOLINT(performance-no-int-to-ptr)
  const ElfW(Ehdr)* const header = (const void*)start;
  const ElfW(Phdr)* const segments = (const void*)(start + header->e_phoff);
  for (int index = 0; index < header->e_phnum; ++index) {
    if (segments[index].p_type == PT_TLS) return segments[index].p_memsz > SPARE_STATIC_TLS;
  }
  return 0;
}

// None of the program's code has run yet. It will then find its MPI through LD_LIBRARY_PATH alone.
static void restart_without_auditing(void) {
  char program[PATH_MAX];
  // Without an interpreter, the loader itself was run, as by ldd, and has taken some of the arguments.
  if (getauxval(AT_BASE) == 0 || realpath("/proc/self/exe", program) == NULL) return;
  // mpirun puts this module first.
  const char* const modules = getenv("LD_AUDIT");
  const char* const others = modules != NULL ? strchr(modules, ':') : NULL;
  others != NULL ? setenv("LD_AUDIT", others + 1, 1) : unsetenv("LD_AUDIT");
  execv(program, arguments);
}

// NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

unsigned la_objopen(struct link_map* library, Lmid_t name_space, uintptr_t* cookie) {
  (void)name_space;
  (void)cookie;
  if (!has_loaded_program && is_harmed_by_auditing(library)) restart_without_auditing();
  return 0;
}

void la_activity(uintptr_t* cookie, unsigned activity) {
  (void)cookie;
  if (activity == LA_ACT_CONSISTENT) has_loaded_program = 1;
}

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

// The loader calls this with the name that was asked for, and then with each path that it is about to try.
char* la_objsearch(const char* name, uintptr_t* cookie, unsigned stage) {
  (void)stage;
  // By a weak reference, an object asks whether its MPI has fault tolerance. The true answer is no, so it
  // gets the empty library instead of openmpi_ulfm.c. The cookie is the object that needs the library.
  static int asks_for_ulfm;
  if (strcmp(name, "libmpi.so.40") == 0)
    asks_for_ulfm =
        refers_weakly_to("MPIX_Comm_revoke", (const void*)*cookie);  // NOLINT(performance-no-int-to-ptr)
  if (asks_for_ulfm && strcmp(name, "libberth-ulfm.so") == 0)
    return own_file("without-extensions/libberth-ulfm.so", INT_MAX);
  if (strncmp(last_part(name), "libmpi", strlen("libmpi")) != 0) return (char*)name;
  char* own = own_library_for(name);
  // A name without a version, such as libmpi.so, shows its ABI only by the file that it links to.
  char target[PATH_MAX];
  if (own == NULL && strchr(name, '/') != NULL && realpath(name, target) != NULL)
    own = own_library_for(target);
  return own != NULL ? own : (char*)name;
}

// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
