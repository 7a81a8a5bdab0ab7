#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>

// What a pbs_mom that was configured --with-resource-plugin calls, in this order, before each status update.
void report_node_generic_resources(std::map<std::string, unsigned int>& resources);
void report_node_generic_metrics(std::map<std::string, double>& metrics);
void report_node_varattrs(std::map<std::string, std::string>& attributes);
void report_node_features(std::set<std::string>& features);
void report_job_resources(const std::string& job, const std::set<pid_t>& processes,
                          std::map<std::string, std::string>& usage);
