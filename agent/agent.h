#pragma once

#include <stop_token>
#include <string>

namespace tare::agent {

/// The command line, as it was typed.
struct Options {
  std::string node_name;
  std::string kubeconfig;
  std::string listen = ":9471";
  std::string host_root = "/";
  std::string kubelet_config;
  std::string kubelet_config_dir;
  std::string sample_interval = "15s";
  std::string window = "30m";
  std::string check_interval = "1m";
  std::string timeout = "120s";
  std::string settle = "10s";
  bool observe_only = false;
};

/// Measures, reports and keeps this node to its policy, until `stop`.
void serve(const Options& options, const std::stop_token& stop);

}  // namespace tare::agent
