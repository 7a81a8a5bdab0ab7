// Stands in for libtorque.so.2, and hands each call to stand_in_server.py. A message is fields that end in
// NUL. The layouts, results and error numbers are those of Torque 6.1.3.
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

namespace {

struct Attribute {
  Attribute* next;
  char* name;
  char* resource;
  char* value;
  int operation;
};
struct Status {
  Status* next;
  char* name;
  Attribute* attributes;
  char* text;
};
using Fields = std::vector<std::string>;

constexpr int protocol_fault = 15033;
std::string last_message;

// Gives the reply's number, and leaves the rest of it in `fields`.
int call(Fields& fields) {
  Dl_info library{};
  ::dladdr(&last_message, &library);
  const std::string path = library.dli_fname;
  sockaddr_un address{.sun_family = AF_UNIX};
  (path.substr(0, path.rfind('/')) + "/../socket").copy(address.sun_path, sizeof address.sun_path - 1);
  const int line = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (line < 0) std::abort();
  std::string bytes;
  for (const std::string& field : fields) bytes += field + '\0';
  if (::connect(line, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0)
    ::send(line, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  ::shutdown(line, SHUT_WR);
  bytes.clear();
  std::array<char, 4096> chunk{};
  for (ssize_t got = 0; (got = ::read(line, chunk.data(), chunk.size())) > 0;)
    bytes.append(chunk.data(), static_cast<std::size_t>(got));
  ::close(line);

  fields.clear();
  for (const char* field = bytes.data(); field < bytes.data() + bytes.size();
       field += fields.back().size() + 1)
    fields.emplace_back(field);
  last_message = fields.empty() ? "End of File" : fields[1];
  if (fields.empty()) return protocol_fault;
  const int result = std::stoi(fields[0]);
  fields.erase(fields.begin(), fields.begin() + 2);
  return result;
}

struct Event {
  int number;
  // For an obituary.
  unsigned task;
  int* status;
};
std::deque<Event> events;
int last_event = 0;
std::vector<int> slots;

std::string own_job() {
  const char* const id = std::getenv("PBS_JOBID");
  return id != nullptr ? id : "";
}

}  // namespace

extern "C" {

int pbs_errno = 0;

// Pairs of a name and a value, in which an empty name starts the next object.
static Status* ask_status(Fields fields) {
  pbs_errno = call(fields);
  Status* first = nullptr;
  for (std::size_t at = fields.size(); at > 0; at -= 2) {
    if (first == nullptr || first->name != nullptr) first = new Status{first, nullptr, nullptr, nullptr};
    const std::string& name = fields[at - 2];
    char* const value = ::strdup(fields[at - 1].c_str());
    if (name.empty()) {
      first->name = value;
    } else {
      const auto dot = name.find('.');
      first->attributes =
          new Attribute{first->attributes, ::strdup(name.substr(0, dot).c_str()),
                        dot == std::string::npos ? nullptr : ::strdup(name.c_str() + dot + 1), value, 0};
    }
  }
  return first;
}

void pbs_statfree(Status* status) {
  if (status == nullptr) return;
  while (const Attribute* const attribute = status->attributes) {
    status->attributes = attribute->next;
    for (char* const text : {attribute->name, attribute->resource, attribute->value}) std::free(text);
    delete attribute;
  }
  pbs_statfree(status->next);
  std::free(status->name);
  delete status;
}

int pbs_connect(const char* /*server*/) {
  Fields fields = {"connect"};
  return call(fields) == 0 ? 1 : -ECONNREFUSED;
}
int pbs_disconnect(int /*connection*/) { return 0; }
const char* pbs_geterrmsg(int /*connection*/) {
  return last_message.empty() ? nullptr : last_message.c_str();
}

Status* pbs_statserver(int /*connection*/, Attribute* /*wanted*/, const char* /*extension*/) {
  return ask_status({"statserver"});
}
Status* pbs_statque(int /*connection*/, const char* /*name*/, Attribute* /*wanted*/,
                    const char* /*extension*/) {
  return ask_status({"statque"});
}
Status* pbs_statnode(int /*connection*/, const char* name, Attribute* /*wanted*/, const char* /*extension*/) {
  return ask_status({"statnode", name});
}
Status* pbs_statjob(int /*connection*/, const char* id, Attribute* /*wanted*/, const char* /*extension*/) {
  return ask_status({"statjob", id});
}

// The scheduler selects only by the earliest mtime.
Status* pbs_selstat(int /*connection*/, const Attribute* condition, const char* /*extension*/) {
  return ask_status({"selstat", condition->value});
}

int pbs_manager(int /*connection*/, int /*command*/, int /*object*/, const char* /*name*/,
                const Attribute* change, const char* /*extension*/) {
  Fields fields = {
      "control", std::string("set server ") + change->name + "." + change->resource + " = " + change->value};
  return pbs_errno = call(fields);
}
int pbs_rerunjob(int /*connection*/, const char* id, const char* /*extension*/) {
  Fields fields = {"rerun", id};
  return pbs_errno = call(fields);
}
int pbs_deljob(int /*connection*/, const char* id, const char* /*message*/) {
  Fields fields = {"delete", id};
  return pbs_errno = call(fields);
}
int pbs_alterjob(int /*connection*/, const char* id, const Attribute* change, const char* /*extension*/) {
  Fields fields = {"alterjob", id};
  for (; change != nullptr; change = change->next)
    fields.insert(fields.end(), {change->name, std::to_string(change->operation), change->value});
  return pbs_errno = call(fields);
}
int pbs_runjob(int /*connection*/, const char* id, const char* location, const char* /*extension*/) {
  Fields fields = {"runjob", id, location};
  return pbs_errno = call(fields);
}
int pbs_sigjob(int /*connection*/, const char* id, const char* signal, const char* /*extension*/) {
  Fields fields = {"signal", id, signal};
  return pbs_errno = call(fields);
}

int tm_init(void* /*info*/, void* /*roots*/) {
  Fields fields = {"tm_slots", own_job()};
  const int result = call(fields);
  for (const std::string& number : fields) slots.push_back(std::stoi(number));
  return result;
}
int tm_nodeinfo(int** list, int* count) {
  *list = slots.data();
  *count = static_cast<int>(slots.size());
  return 0;
}
int tm_spawn(int count, char** arguments, char** environment, int slot, unsigned* task, int* event) {
  Fields fields = {"tm_spawn", own_job(), std::to_string(slot), "", std::to_string(count)};
  fields.insert(fields.end(), arguments, arguments + count);
  for (; *environment != nullptr; ++environment) fields.emplace_back(*environment);
  if (const int result = call(fields); result != 0) return result;
  *task = static_cast<unsigned>(std::stoi(fields.at(0)));
  events.push_front({* event = ++last_event});
  return 0;
}
int tm_obit(unsigned task, int* status,
            int* event) {  // NOLINT(readability-non-const-parameter): tm_poll fills it.
  events.push_back({* event = ++last_event, task, status});
  return 0;
}
int tm_poll(int /*wanted*/, int* event, int /*wait*/, int* fault) {
  const Event next = events.front();
  events.pop_front();
  *event = next.number;
  Fields fields = {"tm_obit", own_job(), std::to_string(next.task)};
  *fault = next.status != nullptr ? call(fields) : 0;
  if (next.status != nullptr && *fault == 0) *next.status = std::stoi(fields.at(0));
  return 0;
}
int tm_finalize() { return 0; }
}
