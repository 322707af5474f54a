#include "audit/dump.h"

#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>
#include <cstdio>
#include <cstring>
#include <memory>
#include <set>

#include "audit/selector.h"
#include "cli/audit/sources.h"
#include "cli/terminal.h"

namespace tare::cli {
namespace {

// Windows PowerShell writes whatever is redirected as UTF-16.
std::string from_utf16(std::string_view bytes, bool is_big_endian) {
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[2 * i + (second ? 1 : 0)]); };
    units[i] = static_cast<char16_t>(byte(!is_big_endian) << 8 | byte(is_big_endian));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace

audit::Fleet read_dump(const Options& options, Notes& notes) {
  const std::string& path = options.audit.from;
  const std::string source = path == "-" ? "standard input" : path;
  const auto refuse = [&] {
    throw std::invalid_argument(fmt::format("cannot read {}: {}", source, std::strerror(errno)));
  };
  const k8s::Selector selector = audit::parse_selector(options.selector);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"),
                                                               std::fclose);
  std::FILE* file = path == "-" ? stdin : opened.get();
  if (file == nullptr) refuse();

  audit::Inventory inventory;
  std::set<std::string> other_kinds;
  document::ObjectStream stream(audit::dump_fields(), source, [&](const Json& object) {
    const std::string kind = audit::add_from_dump(object, selector, inventory);
    if (!kind.empty() && other_kinds.size() < 100) other_kinds.insert(fmt::format("{:?}", kind.substr(0, 63)));
  });
  Progress progress;
  std::string buffer(256 * kKi, 0);
  std::string mark;
  std::int64_t total = 0;
  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file)) {
    std::string_view bytes(buffer.data(), size);
    for (const std::string_view each : {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}) {
      if (total == 0 && bytes.starts_with(each)) mark = each;
    }
    if (total == 0) bytes.remove_prefix(mark.size());
    mark.size() == 2 ? stream.feed(from_utf16(bytes, mark[0] == '\xFE')) : stream.feed(bytes);
    if (total % (16 * kMi) == 0) progress.show(fmt::format("read {} MiB of {}", total / kMi, source));
    total += static_cast<std::int64_t>(size);
  }
  if (std::ferror(file) != 0) refuse();
  stream.finish();
  if (!other_kinds.empty()) {
    notes.push_back(fmt::format("Passed over objects of other kinds: {}.",
                                audit::first_few({other_kinds.begin(), other_kinds.end()})));
  }
  return std::move(inventory).finish(std::nullopt, options.group_by);
}

}  // namespace tare::cli
