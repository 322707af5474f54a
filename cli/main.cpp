#include <sys/mman.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "cli/commands.h"

// The static command relocates itself before anything else runs, and OpenSSL's tables make that a hundred pages, each
// copied at a fault of its own. The linker's --wrap puts this first, which has the kernel copy them in one call.
// Nothing is set up yet, so it can use no pointer in data and no errno. Before Linux 5.14 the call fails, and does no
// harm.
extern "C" {
[[gnu::visibility("hidden")]] extern char relocated_begin asm("__init_array_start");
[[gnu::visibility("hidden")]] extern char relocated_end asm("_edata");
void relocate() asm("__real__dl_relocate_static_pie");
__attribute__((no_stack_protector)) void fault_in_and_relocate() asm("__wrap__dl_relocate_static_pie");

void fault_in_and_relocate() {
  constexpr std::uintptr_t kPage = 4096;
  char* const page = &relocated_begin - reinterpret_cast<std::uintptr_t>(&relocated_begin) % kPage;
  ::posix_madvise(page, &relocated_end - page, MADV_POPULATE_WRITE);
  relocate();
}
}

int main(int argc, char** argv) {
  // A terminal that goes away must not end a change half way.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const auto status = static_cast<int>(tare::cli::run(argc, argv));
  // The libraries' destructors only free memory, which takes time, and a name may still be being looked up.
  static_cast<void>(std::fflush(nullptr));
  std::_Exit(status);
}
