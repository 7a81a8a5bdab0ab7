// Calls the resource plugin as pbs_mom does, and prints the attributes that the server would then show.
#include <cstdio>

#include "pbs_mom_plugin/resource_plugin.hpp"

int main() {
  std::map<std::string, unsigned int> resources;
  std::map<std::string, double> metrics;
  std::map<std::string, std::string> attributes;
  std::set<std::string> features;
  report_node_generic_resources(resources);
  report_node_generic_metrics(metrics);
  report_node_varattrs(attributes);
  report_node_features(features);
  report_job_resources("1.n1", {}, attributes);
  for (const auto& [name, count] : resources) std::printf("gres:%s=%u\n", name.c_str(), count);
  for (const auto& [name, value] : attributes) std::printf("varattr:%s=%s\n", name.c_str(), value.c_str());
}
