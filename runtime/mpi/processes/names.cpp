#include "runtime/mpi/processes/names.hpp"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {
namespace {

// The files that this process has written, each with its port. The table is never destroyed, because a
// program may finalize from an exit handler.
std::map<std::filesystem::path, std::string>& published_names() {
  static auto* const names = new std::map<std::filesystem::path, std::string>;
  return *names;
}

std::string scope_of(const Info& hints) {
  const std::string_view scope = hints.get("scope").value_or("job");
  if (scope == "user") return "";
  if (scope != "job")
    throw Failure(MPI_ERR_INFO_VALUE, "the hint scope is " + std::string(scope) + ", not job or user");
  for (const char* const name : {"PBS_JOBID", "SLURM_JOB_ID"}) {
    if (const char* const job = std::getenv(name)) return job;
  }
  return "";
}

// The file is named by a hash, because a service's name may be any text.
std::filesystem::path file_for(std::string_view service, const Info& hints) {
  const char* const home = std::getenv("HOME");
  if (home == nullptr) fail(MPI_ERR_SERVICE, "names are kept in the home directory, and HOME is not set");
  const std::size_t hash = std::hash<std::string>{}(scope_of(hints).append(1, '\0').append(service));
  return std::filesystem::path(home) / ".berth-names" / std::to_string(hash);
}

// Returns "" if there is no such file.
std::string port_in(const std::filesystem::path& file) {
  std::string port;
  std::getline(std::ifstream(file), port, '\0');
  return port;
}

// Returns false if the name is gone, or if another process has published it since.
bool remove_name(const std::filesystem::path& file, std::string_view port) {
  std::error_code ignored;
  return port_in(file) == port && std::filesystem::remove(file, ignored);
}

}  // namespace

void unpublish_all_names() {
  for (const auto& [file, port] : published_names()) remove_name(file, port);
}

// The newest port replaces any other, since a job that was killed leaves its file behind.
void api::publish_name(std::string_view service, const Info& hints, std::string_view port) {
  const std::filesystem::path file = file_for(service, hints);
  // A port's name holds its secret, so only the user may look into the folder.
  if (::mkdir(file.parent_path().c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw_system_error("make " + file.parent_path().native());
  const std::string draft = file.native() + "." + std::to_string(random_value<std::uint64_t>());
  if (!(std::ofstream(draft) << port << std::flush)) throw_system_error("write " + draft);
  std::filesystem::rename(draft, file);
  published_names()[file] = port;
}

void api::unpublish_name(std::string_view service, const Info& hints, std::string_view port) {
  const std::filesystem::path file = file_for(service, hints);
  if (!remove_name(file, port))
    throw Failure(MPI_ERR_SERVICE, "\"" + std::string(service) + "\" is not published with that port");
  published_names().erase(file);
}

void api::lookup_name(std::string_view service, const Info& hints, TextBuffer name) {
  const std::string port = port_in(file_for(service, hints));
  if (port.empty()) throw Failure(MPI_ERR_NAME, "no port is published as \"" + std::string(service) + "\"");
  copy_text(port, name);
}

}  // namespace berth::runtime::mpi
