#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "posix/descriptor.h"

/// File operations. A file that is absent is an empty optional; any other failure throws std::system_error.
/// Whatever changes the disk has reached it on return.
namespace tare::posix {

inline constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20;

/// Whether that `errno` says that a file is not there.
[[nodiscard]] bool means_absent(int error);

/// Throws std::system_error for `errno`.
[[noreturn]] void fail(std::string_view action, std::string_view path);

/// Reads to the end. Throws std::invalid_argument past `limit`.
[[nodiscard]] std::string read_all(int fd, std::string_view name, std::size_t limit = kMaxFileBytes);
[[nodiscard]] std::optional<std::string> read_file(const std::string& path, std::size_t limit = kMaxFileBytes);
/// Empty after any failure, as for a process that has gone or is hidden.
[[nodiscard]] std::string try_read_file(const std::string& path);

/// A file that the user named, or standard input for "-". Throws std::invalid_argument if it cannot be read.
[[nodiscard]] std::string read_input(const std::string& path, std::size_t limit = kMaxFileBytes);

[[nodiscard]] bool exists(const std::string& path);
[[nodiscard]] bool is_folder(const std::string& path);
[[nodiscard]] std::optional<std::chrono::system_clock::time_point> modified_at(const std::string& path);

/// When anything of the file last changed. Unlike `modified_at`, `cp -p` and `mv` cannot set this back.
[[nodiscard]] std::optional<std::chrono::system_clock::time_point> changed_at(const std::string& path);

/// Differs for another file, and after any write. Empty if the file is absent.
[[nodiscard]] std::string identity_of(const std::string& path);
/// Whether both exist and hold the same bytes. It reads them a block at a time.
[[nodiscard]] bool have_same_bytes(const std::string& a, const std::string& b);

/// Whether a file could be created at `path`, with any folders above it that are missing.
[[nodiscard]] bool can_create(const std::string& path);

/// Sorted names; none if the folder is absent.
[[nodiscard]] std::vector<std::string> list_folder(const std::string& path);
[[nodiscard]] std::vector<std::string> list_unsorted(const std::string& path);
[[nodiscard]] std::string parent_of(std::string_view path);

/// Readers see the old bytes or the new. An existing file keeps its owner, mode and extended attributes.
void replace_file(const std::string& path, std::string_view text, unsigned mode_if_new = 0644);

/// The same for a program that is too large to hold in memory.
void copy_program(const std::string& from, const std::string& to);

/// Writes in place, as the kernel's files need.
void write_kernel_file(const std::string& path, std::string_view text);

/// False if `from` does not exist, so that of two processes that race for a file exactly one wins.
bool rename_file(const std::string& from, const std::string& to);

/// Also removes what an interrupted replace_file left behind.
void remove_file(const std::string& path);
void remove_leftover(const std::string& path);
void make_folders(const std::string& path, unsigned mode = 0755);
void remove_folder_if_empty(const std::string& path);

/// Held until the descriptor is closed or the process dies. Empty if another holds it.
[[nodiscard]] Descriptor try_lock(const std::string& path);

}  // namespace tare::posix
