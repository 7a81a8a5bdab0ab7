// A stand-in for libpbs, which answers the status calls from the file `records` beside its own folder. Each
// line of that is "KIND NAME ATTRIBUTE VALUE", and the lines of one object follow each other.
#include <dlfcn.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

struct Attribute {
  Attribute* next;
  const char* name;
  const char* resource;
  const char* value;
  int operation;
};
struct Status {
  Status* next;
  const char* name;
  Attribute* attributes;
  const char* text;
};

int last_fault = 0;
std::deque<std::string> texts;
std::deque<Attribute> attributes;
std::deque<Status> objects;

const char* kept(const std::string& text) { return texts.emplace_back(text).c_str(); }

// The members of an array 7[].n1 are 7[1].n1 and so on.
bool is_wanted(const std::string& name, const std::string& wanted) {
  const auto brackets = wanted.find("[]");
  return wanted.empty() || name == wanted ||
         (brackets != std::string::npos && name.starts_with(wanted.substr(0, brackets + 1)));
}

Status* list(const std::string& wanted_kind, const std::string& wanted, bool with_finished = false) {
  Dl_info library{};
  ::dladdr(&last_fault, &library);
  std::ifstream file(std::filesystem::path(library.dli_fname).parent_path() / "../records");
  Status head{};
  Status* last = &head;
  for (std::string kind, name, attribute, value;
       file >> kind >> name >> attribute && std::getline(file >> std::ws, value);) {
    if ((kind != wanted_kind && !(with_finished && kind == "finished")) || !is_wanted(name, wanted)) continue;
    if (last == &head || name != last->name)
      last = last->next = &objects.emplace_back(Status{nullptr, kept(name)});
    const auto dot = attribute.find('.');
    last->attributes = &attributes.emplace_back(
        Attribute{last->attributes, kept(attribute.substr(0, dot)),
                  dot == std::string::npos ? nullptr : kept(attribute.substr(dot + 1)), kept(value)});
  }
  constexpr int unknown_job = 15001;
  if (head.next == nullptr && wanted_kind == "job" && !wanted.empty()) last_fault = unknown_job;
  return head.next;
}

}  // namespace

extern "C" {
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the name is OpenPBS's.
int* __pbs_errno_location() { return &last_fault; }
int pbs_connect(const char* /*server*/) { return 1; }
int pbs_disconnect(int /*connection*/) { return 0; }
void pbs_statfree(void* /*list*/) {}
void* pbs_statserver(int /*connection*/, void* /*attributes*/, const char* /*extension*/) {
  return list("server", "");
}
void* pbs_statque(int /*connection*/, const char* name, void* /*attributes*/, const char* /*extension*/) {
  return list("queue", name);
}
void* pbs_statvnode(int /*connection*/, const char* name, void* /*attributes*/, const char* /*extension*/) {
  return list("vnode", name);
}
void* pbs_statjob(int /*connection*/, const char* name, void* /*attributes*/, const char* extension) {
  return list("job", name, extension[0] == 'x');
}
}
