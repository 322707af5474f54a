#include "kubelet/discover/specifiers.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>

#include "kubelet/discover/unit_syntax.h"
#include "posix/file.h"
#include "posix/text.h"

namespace tare::kubelet {
namespace {

std::optional<std::string> first_line(const std::optional<std::string>& text) {
  const auto lines = logical_lines(text.value_or(""));
  return lines.empty() ? std::nullopt : std::optional(std::string(posix::trim(lines[0])));
}

// As `systemd-escape --unescape` does.
std::string unescaped(std::string part) {
  std::replace(part.begin(), part.end(), '-', '/');
  const auto words = split_words(part, Escapes::AsInC);
  return words.empty() ? "" : words[0];
}

std::optional<std::string> part_of_name(char letter, std::string_view unit) {
  const std::string stem(unit.substr(0, unit.rfind('.')));
  const std::string prefix = stem.substr(0, stem.find('@'));
  const std::string instance = stem.substr(std::min(prefix.size() + 1, stem.size()));
  const std::string last = prefix.substr(prefix.rfind('-') + 1);
  const std::map<char, std::string> parts{
      {'n', std::string(unit)}, {'N', stem}, {'p', prefix},          {'P', unescaped(prefix)},
      {'i', instance},          {'j', last}, {'J', unescaped(last)}, {'I', unescaped(instance)}};
  return parts.contains(letter) ? std::optional(parts.at(letter)) : std::nullopt;
}

std::optional<std::string> meaning_of_specifier(char letter, const posix::Root& root, std::string_view unit,
                                                bool with_host_name) {
  static const std::map<char, std::string> kFixed{
      {'%', "%"},    {'t', "/run"}, {'S', "/var/lib"}, {'C', "/var/cache"}, {'L', "/var/log"},
      {'E', "/etc"}, {'T', "/tmp"}, {'V', "/var/tmp"}, {'D', "/usr/share"}, {'h', "/root"},
      {'u', "root"}, {'U', "0"},    {'g', "root"},     {'G', "0"}};
  if (kFixed.contains(letter)) return kFixed.at(letter);
  if (letter == 'm') return first_line(root.read("/etc/machine-id"));
  if (letter != 'H' && letter != 'l') return part_of_name(letter, unit);
  if (!with_host_name) return std::nullopt;
  const std::string name = host_name(root);
  return letter == 'H' ? name : name.substr(0, name.find('.'));
}

}  // namespace

std::string host_name(const posix::Root& root) {
  const auto live = root.is_own() ? posix::read_file("/proc/sys/kernel/hostname") : std::nullopt;
  return first_line(live ? live : root.read("/etc/hostname")).value_or("");
}

std::string expand_specifiers(std::string_view text, const posix::Root& root, std::string_view unit,
                              bool with_host_name) {
  std::string expanded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto meaning = text[at] == '%' && at + 1 < text.size()
                             ? meaning_of_specifier(text[at + 1], root, unit, with_host_name)
                             : std::nullopt;
    if (meaning) {
      expanded += *meaning;
      ++at;
    } else {
      expanded += text[at];
    }
  }
  return expanded;
}

bool has_specifier(std::string_view text) {
  return std::adjacent_find(text.begin(), text.end(), [](char a, char b) {
           return a == '%' && std::isalpha(static_cast<unsigned char>(b)) != 0;
         }) != text.end();
}

}  // namespace tare::kubelet
