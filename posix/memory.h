#pragma once

namespace tare::posix {

/// After work that is seldom done: frees unused heap, and unmaps the program's code, which comes back as it is used.
void release_memory();

}  // namespace tare::posix
