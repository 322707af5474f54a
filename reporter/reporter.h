#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace tare::reporter {

/// The command line, as it was typed.
struct Options {
  std::string kubeconfig;
  std::string listen = ":9472";
  std::vector<std::string> namespaces;  ///< none: all
  std::string lease_namespace;          ///< empty: the reporter's own
  std::string lease_duration = "15s";
  std::string taint_deadline = "5m";
  std::string watch_timeout = "5m";
  std::string recommend_interval = "10m";
  int requests_per_second = 50;
};

/// Rolls policies out and sizes workloads whenever this replica leads, until `stop`.
void serve(const Options& options, const std::stop_token& stop);

}  // namespace tare::reporter
