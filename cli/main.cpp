#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cli/commands.h"

int main(int argc, char** argv) {
  // A terminal that goes away must not end a change half way.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const auto status = static_cast<int>(tare::cli::run(argc, argv));
  // The libraries' destructors only free memory, which takes time, and a name may still be being looked up.
  static_cast<void>(std::fflush(nullptr));
  std::_Exit(status);
}
