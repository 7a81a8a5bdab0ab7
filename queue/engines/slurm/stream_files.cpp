#include "queue/engines/slurm/stream_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "queue/job_environment.hpp"

namespace berth::slurm {
namespace {

const std::string& given_pattern(const JobSpec& spec, char stream) {
  return (stream == 'o' ? spec.attributes.output_path : spec.attributes.error_path).value();
}

void rename_stream_file(int descriptor, const std::filesystem::path& path, bool append) {
  const std::string handle = fmt::format("/proc/self/fd/{}", descriptor);
  std::error_code absent;
  if (!std::filesystem::is_regular_file(handle) || std::filesystem::equivalent(handle, path, absent)) return;
  const std::filesystem::path provisional = std::filesystem::read_symlink(handle);
  // Under a second name it is still the file to which Slurm writes its own messages, such as at a time limit.
  if (::link(provisional.c_str(), path.c_str()) != 0) {
    const Fd file = open_file(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | (append ? 0 : O_TRUNC), 0666);
    write_all(file.get(), read_file(provisional), path.native());
    if (::dup2(file.get(), descriptor) < 0) throw_errno("write to " + path.string());
  }
  std::filesystem::remove(provisional);
}

}  // namespace

std::string file_pattern(char stream, const Job& job, const JobSpec& spec) {
  // These stand for the number and the index until every other "%" has been doubled.
  const std::string number = "\2";
  const std::string index = "\3";
  const bool in_array = !spec.array.empty();
  const StreamNames names{in_array ? fmt::format("{}[{}].slurm", number, index) : number + ".slurm", job.name,
                          number, in_array ? index : "", spec.is_pbs_pro_array};
  const Environment environment = environment_before_start(spec);
  std::string path = stream_path(given_pattern(spec, stream), stream, names, environment);
  if (const auto unknown = path.find(not_yet_known); unknown != std::string::npos) {
    const std::string directory = path.substr(0, path.rfind('/', unknown) + 1);
    path = stream_path(literal_pattern(directory), stream, names, {});
  }
  if (path.find('\\') != std::string::npos) {
    throw Error(fmt::format("the backslash in {} is not supported on Slurm.", quote(path)),
                "Name another file with -o and -e.");
  }
  boost::replace_all(path, "%", "%%");
  boost::replace_all(path, number, in_array ? "%A" : "%j");
  boost::replace_all(path, index, "%a");
  return path;
}

void rename_stream_files(const Job& job, const JobSpec& spec, const Environment& environment) {
  StreamNames names = stream_names(job);
  names.job = spec.attributes.name.value_or(job.name);
  const auto rename_if_needed = [&](int descriptor, char stream) {
    const std::string& pattern = given_pattern(spec, stream);
    if (pattern.find('$') == std::string::npos) return;
    rename_stream_file(descriptor, stream_path(pattern, stream, names, environment), spec.lsf);
  };
  rename_if_needed(STDOUT_FILENO, job.join == Join::into_error ? 'e' : 'o');
  if (job.join == Join::none) {
    rename_if_needed(STDERR_FILENO, 'e');
  } else if (::dup2(STDOUT_FILENO, STDERR_FILENO) < 0) {
    throw_errno("join the job's streams");
  }
}

}  // namespace berth::slurm
