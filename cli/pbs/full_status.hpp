#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "cli/pbs/dialect.hpp"
#include "queue/job.hpp"

// Torque's lists of attributes, as `qstat -f` and `-x` print them.
namespace berth::cli {

using Attributes = std::vector<std::pair<std::string, std::string>>;

// Drops the attributes whose value is empty.
Attributes given(Attributes attributes);
// "    name = value"
std::string attribute_lines(const Attributes& attributes, std::size_t indent);
// "Resource_List.nodes" becomes an element within an element.
std::string xml_elements(const Attributes& attributes);

enum class TimeStyle { date, epoch };
Attributes job_attributes(const Job& job, TimeStyle style, Dialect dialect = Dialect::torque);
// What PBS Pro's `qstat -f -F json` prints.
Json pbs_pro_json(const std::vector<Job>& jobs);

// "n1/0-3+n2/0-3"
std::string exec_host(const Job& job);

}  // namespace berth::cli
