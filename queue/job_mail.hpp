#pragma once

#include <string>

#include "queue/job.hpp"

namespace berth {

// The path of the machine's sendmail, or an empty string if it has none.
std::string find_sendmail();

// Mails the job's -M users, or else its owner, if its -m option has any of the letters in `points`.
void send_job_mail(const Job& job, std::string_view points, std::string_view news);

}  // namespace berth
