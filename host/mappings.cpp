#include "host/mappings.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "host/process.h"
#include "host/procfs.h"
#include "posix/file.h"
#include "posix/text.h"

namespace tare::host {
namespace {

// A container can have any number of each, and must not be able to make a read slow.
constexpr std::size_t kMaxProcesses = 64;
constexpr std::size_t kMaxFiles = 4096;
constexpr std::size_t kMaxKeptBytes = std::size_t{1} << 20;
// No further process is begun after this many mappings.
constexpr std::int64_t kMaxMappings = 100'000;

// Cached attributes only, so that a network file system that hangs cannot hang the agent.
std::optional<struct statx> look_at(const std::string& path) {
  struct statx found {};
  const unsigned wanted = STATX_TYPE | STATX_INO | STATX_SIZE | STATX_BLOCKS;
  if (::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, wanted, &found) != 0) return std::nullopt;
  return found;
}

class FileFinder {
 public:
  explicit FileFinder(std::string process) : process_(std::move(process)) {}

  // A deleted file is reachable only while the process keeps a descriptor of it.
  std::optional<struct statx> find(const MappedFile& file) {
    if (!file.deleted) return is_on_fuse(file) ? std::nullopt : look_at(process_ + "/root" + file.path);
    if (!listed_) list_descriptors();
    listed_ = true;
    const auto found =
        std::find_if(open_.begin(), open_.end(), [&](const auto& open) { return open.stx_ino == file.inode; });
    return found == open_.end() ? std::nullopt : std::optional(*found);
  }

 private:
  // A look-up there waits for a program, which may be the pod's own, and not even SIGKILL ends that wait.
  bool is_on_fuse(const MappedFile& file) {
    if (file.device >> 32 != 0) return false;  // a block device's
    if (!fuse_) fuse_ = parse_fuse_devices(posix::read_file(process_ + "/mountinfo").value_or(""));
    return fuse_->contains(file.device);
  }

  void list_descriptors() {
    try {
      for (const std::string& fd : posix::list_folder(process_ + "/fd")) {
        if (open_.size() == kMaxFiles) break;
        if (const auto found = look_at(process_ + "/fd/" + fd)) open_.push_back(*found);
      }
    } catch (const std::system_error&) {
      // Without the right to list them, a deleted file counts by what is mapped of it.
    }
  }

  std::string process_;
  bool listed_ = false;
  std::optional<std::set<std::uint64_t>> fuse_;
  std::vector<struct statx> open_;
};

// In pieces, because a process near the kernel's limit has megabytes of them. Only the lines of files are kept.
std::optional<Maps> read_maps(const std::string& process, bool& is_partial) {
  const posix::Descriptor file(::open((process + "/maps").c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string kept;
  std::string unfinished;
  std::int64_t count = 0;
  std::array<char, 8192> buffer;
  for (ssize_t size = 0; (size = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    unfinished.append(buffer.data(), static_cast<std::size_t>(size));
    std::size_t begin = 0;
    for (std::size_t end = 0; (end = unfinished.find('\n', begin)) != std::string::npos; begin = end + 1) {
      ++count;
      const std::string_view line = std::string_view(unfinished).substr(begin, end + 1 - begin);
      if (line.find('/') == std::string_view::npos) continue;
      if (kept.size() < kMaxKeptBytes) {
        kept += line;
      } else {
        is_partial = true;
      }
    }
    unfinished.erase(0, begin);
  }
  if (count == 0) return std::nullopt;
  Maps maps = parse_maps(kept);
  maps.count = count;
  return maps;
}

}  // namespace

std::optional<Mappings> read_mappings(const posix::Root& root, const std::vector<std::int64_t>& pids) {
  constexpr std::int64_t kBlock = 512;
  constexpr std::uint64_t kLargestFile = std::uint64_t{1} << 50;
  std::optional<Mappings> total;
  std::set<std::pair<std::uint64_t, std::uint64_t>> counted;
  bool is_partial = false;
  std::int64_t seen = 0;
  std::size_t i = 0;
  for (; i < std::min(pids.size(), kMaxProcesses) && seen < kMaxMappings; ++i) {
    const std::string process = root.kernel_path(fmt::format("/proc/{}", pids[i]));
    const auto maps = read_maps(process, is_partial);
    if (!maps) continue;
    if (!total) total.emplace();
    seen += maps->count;
    total->count = std::max(total->count, maps->count);
    FileFinder finder(process);
    for (const MappedFile& file : maps->files) {
      if (counted.size() == kMaxFiles || !counted.emplace(file.device, file.inode).second) continue;
      const auto found = finder.find(file);
      if (found && !S_ISREG(found->stx_mode)) continue;
      const std::uint64_t size = found ? found->stx_size : static_cast<std::uint64_t>(file.extent.value);
      total->virtual_size += Bytes{static_cast<std::int64_t>(std::min(size, kLargestFile))};
      if (found) total->on_disk += Bytes{static_cast<std::int64_t>(found->stx_blocks) * kBlock};
    }
  }
  if (total) total->is_partial = is_partial || i < pids.size() || counted.size() == kMaxFiles;
  return total;
}

std::optional<Bytes> read_mapped_shmem(const posix::Root& root, const std::vector<std::int64_t>& pids) {
  constexpr std::int64_t kMostKibibytes = std::int64_t{1} << 40;
  if (pids.size() > kMaxProcesses) return std::nullopt;
  std::optional<Bytes> total;
  for (const std::int64_t pid : pids) {
    const auto amount = parse_keyed(process_file(root, std::to_string(pid), "status"), "RssShmem");
    if (amount) total = total.value_or(Bytes{}) + Bytes{std::min(*amount, kMostKibibytes) * kKi};
  }
  return total;
}

std::optional<std::int64_t> read_mapping_limit(const posix::Root& root) {
  return posix::to_integer(root.read_kernel("/proc/sys/vm/max_map_count"));
}

}  // namespace tare::host
