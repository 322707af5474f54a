#include "kubelet/preflight/loaded.h"

#include <fmt/format.h>

#include "kubelet/preflight/start_inputs.h"
#include "posix/file.h"

namespace tare::kubelet {
namespace {

std::string record_path(const posix::Root& root) { return root.locate(fmt::format("{}/loaded.json", kStateFolder)); }

}  // namespace

Loaded note_loaded(const std::optional<Loaded>& known, const StartInputs& now) {
  const bool is_first_sight = !known || known->kubelet != now.kubelet;
  Loaded loaded = is_first_sight ? Loaded{now.kubelet, {}, known ? known->unit : ""} : known.value();
  for (const auto& [path, file] : now.files) {
    // A file that the record lacks and that is old was hidden from whoever made the record.
    if (file.is_proven || (!file.is_newer && !loaded.digests.contains(path))) {
      loaded.digests[path] = file.digest;
    } else if (is_first_sight) {
      loaded.digests[path] = "";
    }
  }
  return loaded;
}

std::optional<Loaded> read_loaded_record(const posix::Root& root) {
  const Json stored = Json::parse(posix::read_file(record_path(root)).value_or(""), nullptr, false);
  if (document::at(stored, {"bootID"}) != host::boot_id(root)) return std::nullopt;
  return Loaded{{document::integer_at(stored, {"pid"}), document::integer_at(stored, {"startTicks"})},
                document::labels_at(stored, {"digests"}),
                document::text_at(stored, {"unit"})};
}

void save_loaded_record(const posix::Root& root, const Loaded& loaded) {
  if (read_loaded_record(root) == loaded) return;
  const Json stored{{"bootID", host::boot_id(root)},
                    {"pid", loaded.kubelet.pid},
                    {"startTicks", loaded.kubelet.start_ticks},
                    {"digests", loaded.digests},
                    {"unit", loaded.unit}};
  posix::make_folders(posix::parent_of(record_path(root)));
  posix::replace_file(record_path(root), document::to_text(stored, 2) + "\n", 0600);
}

}  // namespace tare::kubelet
