#pragma once

#include <string>
#include <vector>

#include "document/json.h"

namespace tare::k8s {

struct Credentials;

/// A program that prints an ExecCredential.
struct ExecPlugin {
  enum class InteractiveMode { Never, IfAvailable, Always };

  std::vector<std::string> command;
  std::vector<std::string> environment;
  InteractiveMode interactive_mode = InteractiveMode::IfAvailable;
  std::string install_hint;
  Json info;  ///< for KUBERNETES_EXEC_INFO, less whether the run is interactive
};

/// Runs it on our standard error, and on our standard input if it is interactive. Throws std::runtime_error.
void run_plugin(const ExecPlugin& plugin, Credentials& credentials);

}  // namespace tare::k8s
