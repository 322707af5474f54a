#include <nss.h>

#include <csignal>

#include "cli/commands.h"

int main(int argc, char** argv) {
#ifdef TARE_STATIC
  // A static program must not load the host's name-service modules, which were built for another C library.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("services", "files");
#endif
  // A terminal that goes away must not end a change half way.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return static_cast<int>(tare::cli::run(argc, argv));
}
