#include "host/network.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "posix/file.h"
#include "posix/text.h"

namespace tare::host {
namespace {

constexpr std::size_t kV4Offset = 12;
constexpr IpAddress kAnyV4{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};

// These files can run to megabytes, so they are read a line at a time and only as far as needed.
std::ifstream open_network_file(const posix::Root& root, std::int64_t pid, std::string_view name) {
  return std::ifstream(root.kernel_path(fmt::format("/proc/{}/net/{}", pid, name)));
}

std::uint64_t v4_number(const IpAddress& address) {
  std::uint32_t in_network_order = 0;
  std::memcpy(&in_network_order, &address.bytes[kV4Offset], sizeof in_network_order);
  return ntohl(in_network_order);
}

// A line "|-- 127.0.0.0" is followed by its routes, such as "/8 host LOCAL". Only the table "Local:" counts for a bind:
// a transparent proxy, such as Cilium's, has a table of its own in which every address is local.
bool has_local_route(std::ifstream& routes, const IpAddress& address) {
  constexpr std::int64_t kBits = 32;
  std::string network;
  bool is_local_table = false;
  for (std::string line; std::getline(routes, line);) {
    if (line.ends_with(':')) is_local_table = line == "Local:";
    if (!is_local_table) continue;
    const auto words = posix::split(line, " /");
    if (words.size() == 2 && words[0] == "|--") network = words[1];
    if (words.size() < 3 || words[2] != "LOCAL") continue;
    const auto first = parse_ip_address(network);
    const auto host_bits = kBits - std::clamp<std::int64_t>(posix::to_integer(words[0]).value_or(kBits), 0, kBits);
    if (first && v4_number(*first) >> host_bits == v4_number(address) >> host_bits) return true;
  }
  return false;
}

bool has_usable_v6_address(std::ifstream& addresses, const IpAddress& address) {
  constexpr std::size_t kFlagsColumn = 4;
  constexpr std::int64_t kTentative = 0x40;  // it stays so when another machine has the address
  const std::string wanted = fmt::format("{:02x}", fmt::join(address.bytes, ""));
  for (std::string line; std::getline(addresses, line);) {
    const auto words = posix::split(line, " ");
    if (words.size() <= kFlagsColumn || words[0] != wanted) continue;
    if ((posix::to_integer(words[kFlagsColumn], 16).value_or(0) & kTentative) == 0) return true;
  }
  return false;
}

// The kernel prints each 32 bits of the address as a number in the machine's byte order.
IpAddress parse_socket_address(std::string_view digits) {
  constexpr std::size_t kDigitsPerWord = 8;
  const bool is_v4 = digits.size() == kDigitsPerWord;
  IpAddress address = is_v4 ? kAnyV4 : IpAddress();
  for (std::size_t offset = is_v4 ? kV4Offset : 0; offset < address.bytes.size() && digits.size() >= kDigitsPerWord;) {
    const auto word = static_cast<std::uint32_t>(posix::to_integer(digits.substr(0, kDigitsPerWord), 16).value_or(0));
    std::memcpy(&address.bytes[offset], &word, sizeof word);
    offset += sizeof word;
    digits.remove_prefix(kDigitsPerWord);
  }
  return address;
}

}  // namespace

bool IpAddress::is_v4() const { return std::equal(bytes.begin(), bytes.begin() + kV4Offset, kAnyV4.bytes.begin()); }

bool IpAddress::is_wildcard() const { return *this == kAnyV4 || *this == IpAddress(); }

std::optional<IpAddress> parse_ip_address(const std::string& text) {
  IpAddress address = kAnyV4;
  const bool is_valid = ::inet_pton(AF_INET, text.c_str(), &address.bytes[kV4Offset]) == 1 ||
                        ::inet_pton(AF_INET6, text.c_str(), address.bytes.data()) == 1;
  return is_valid ? std::optional(address) : std::nullopt;
}

std::optional<bool> can_bind(const posix::Root& root, std::int64_t pid, const IpAddress& address) {
  if (address.is_wildcard()) return true;
  // This shows the caller's own network, so from a pod's it reads as off.
  const std::string nonlocal_bind = fmt::format("/proc/sys/net/ipv{}/ip_nonlocal_bind", address.is_v4() ? 4 : 6);
  if (posix::to_integer(root.read_kernel(nonlocal_bind)) == 1) return true;
  std::ifstream file = open_network_file(root, pid, address.is_v4() ? "fib_trie" : "if_inet6");
  if (!file) return std::nullopt;
  return address.is_v4() ? has_local_route(file, address) : has_usable_v6_address(file, address);
}

std::vector<Listener> read_listeners(const posix::Root& root, std::int64_t pid) {
  constexpr std::size_t kAddress = 1;
  constexpr std::size_t kPort = 2;
  constexpr std::size_t kState = 5;
  constexpr std::size_t kInode = 13;
  constexpr std::string_view kListening = "0A";
  std::vector<Listener> listeners;
  for (const char* name : {"tcp", "tcp6"}) {
    std::ifstream sockets = open_network_file(root, pid, name);
    std::string line;
    std::getline(sockets, line);  // the headings
    while (std::getline(sockets, line)) {
      const auto words = posix::split(line, " :");
      if (words.size() <= kInode || words[kState] != kListening) break;  // the kernel lists these first
      listeners.push_back({parse_socket_address(words[kAddress]), posix::to_integer(words[kPort], 16).value_or(0),
                           std::string(words[kInode])});
    }
  }
  return listeners;
}

std::optional<bool> holds_socket(const posix::Root& root, std::int64_t pid, const Listener& listener) {
  namespace fs = std::filesystem;
  const std::string wanted = fmt::format("socket:[{}]", listener.inode);
  bool sees_any = false;
  std::error_code hidden;
  fs::directory_iterator entry(root.kernel_path(fmt::format("/proc/{}/fd", pid)), hidden);
  for (; !hidden && entry != fs::directory_iterator(); entry.increment(hidden)) {
    std::error_code closed;
    if (fs::read_symlink(entry->path(), closed) == wanted) return true;
    sees_any = sees_any || !closed;
  }
  return sees_any ? std::optional(false) : std::nullopt;
}

}  // namespace tare::host
