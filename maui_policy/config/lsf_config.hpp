#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/cluster.hpp"
#include "maui_policy/config/finding.hpp"

// Reads LSF's files. In each function, `file` is the name by which messages refer to the text.
namespace berth {

inline constexpr const char* mpi_types_variable = "LSB_DEFAULT_PJLTYPE";

// Reads a value of LSB_DEFAULT_PJLTYPE.
std::vector<std::string> parse_mpi_types(std::string_view text);
// Reads LSB_DEFAULT_PJLTYPE from lsf.conf.
std::vector<std::string> parse_lsf_conf(std::string_view text, const std::string& file);

// The Boolean resources of lsf.shared, in lower case.
std::set<std::string> parse_lsf_shared(std::string_view text, const std::string& file);

// Gives the nodes their Booleans, type and model from lsf.cluster.NAME.
void apply_lsf_cluster(std::string_view text, const std::string& file, const std::set<std::string>& booleans,
                       Cluster& cluster, Findings& findings);

}  // namespace berth
