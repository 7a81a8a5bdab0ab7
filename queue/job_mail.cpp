#include "queue/job_mail.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/process.hpp"
#include "base/text.hpp"

namespace berth {

std::string find_sendmail() {
  const std::string path = variable("PATH").value_or("") + ":/usr/sbin";
  for (const std::string_view directory : split(path, ':')) {
    std::string program = fmt::format("{}/sendmail", directory);
    if (directory.starts_with('/') && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

void send_job_mail(const Job& job, std::string_view points, std::string_view news) {
  if (job.mail_points.find_first_of(points) == std::string::npos) return;
  const std::string sendmail = find_sendmail();
  if (sendmail.empty()) return;
  const std::string& users = job.mail_users.empty() ? job.owner : job.mail_users;
  auto [ours, theirs] = socket_pair();
  Command command{.arguments = {sendmail, "-i", "--"}, .descriptors = {theirs.get(), 1, 2}};
  for (const std::string_view user : split(users, ',')) command.arguments.emplace_back(user);
  spawn(command);
  theirs = {};
  write_all(ours.get(),
            fmt::format("To: {}\nSubject: PBS JOB {}\n\nPBS Job Id: {}\nJob Name:   {}\n{}\n", users, job.id,
                        job.id, display_name(job), news),
            "sendmail");
  // Wait for sendmail to take the message. Otherwise it would be killed with the job's leftover processes.
  limit_reads(ours, std::chrono::seconds(10));
  ::shutdown(ours.get(), SHUT_WR);
  read_up_to(ours.get(), 1, "sendmail");
}

}  // namespace berth
