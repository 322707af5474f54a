#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace tare::posix {

/// Which of our own streams a program gets. Otherwise its input is empty, and its errors are captured.
struct SharedStreams {
  bool input = false;
  bool errors = false;
};

/// Runs a program from PATH, with no shell, and returns its standard output. `environment` holds NAME=VALUE
/// entries to add. Throws std::runtime_error, with the program's own words, if it fails or outlasts `timeout`.
std::string run_program(const std::vector<std::string>& command, std::chrono::milliseconds timeout,
                        const std::vector<std::string>& environment = {}, SharedStreams shared = {});

}  // namespace tare::posix
