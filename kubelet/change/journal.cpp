#include "kubelet/change/journal.h"

#include <fmt/format.h>

#include "document/field.h"
#include "kubelet/discover/configuration.h"
#include "posix/file.h"
#include "posix/text.h"

namespace tare::kubelet {
namespace {

using document::Field;

const std::vector<std::string_view> kKindNames{"dropIn", "mainFile", "environment"};
const std::vector<std::string_view> kActorNames{"command", "hook", "agent"};
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t kMaxJournalBytes = std::size_t{128} << 20;

std::string journal_path(const posix::Root& root) { return root.locate(fmt::format("{}/journal.json", kStateFolder)); }

// JSON holds only UTF-8, and a file may hold anything.
Json store(const Content& content) {
  if (!content) return nullptr;
  if (Json::parse(document::to_text(*content)) == *content) return *content;
  std::string hex;
  for (const char byte : *content) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return {{"hex", hex}};
}

Content load_content(const Field& field) {
  if (!field) return std::nullopt;
  if (field.json().is_string()) return field.text();
  const std::string hex = field["hex"].text();
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    const auto byte = posix::to_integer(hex.substr(at, 2), 16);
    if (!byte) field.refuse("is not hexadecimal");
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

Json store(const std::vector<FileChange>& files) {
  Json list = Json::array();
  for (const FileChange& file : files) {
    list.push_back({{"kind", kKindNames.at(static_cast<std::size_t>(file.kind))},
                    {"path", file.path},
                    {"before", store(file.before)},
                    {"after", store(file.after)}});
  }
  return list;
}

std::vector<FileChange> load_files(const Field& field) {
  std::vector<FileChange> files;
  for (const Field& item : field.items()) {
    files.push_back({static_cast<FileChange::Kind>(item["kind"].choice(kKindNames)), item["path"].text(),
                     load_content(item["before"]), load_content(item["after"])});
  }
  return files;
}

Json store(const std::optional<Applied>& applied) {
  if (!applied) return nullptr;
  return {{"by", kActorNames.at(static_cast<std::size_t>(applied->by))},
          {"name", applied->name},
          {"revision", applied->revision},
          {"policy", applied->policy},
          {"settings", to_groups(applied->settings)},
          {"maxPods", applied->max_pods ? Json(*applied->max_pods) : Json()}};
}

std::optional<Applied> load_applied(const Field& field) {
  if (!field) return std::nullopt;
  return Applied{static_cast<Actor>(field["by"].choice(kActorNames)),
                 field["name"].text(),
                 field["revision"].text(),
                 field["policy"].json(),
                 from_groups(field["settings"].json()),
                 field["maxPods"] ? std::optional(field["maxPods"].integer(1, kLargest)) : std::nullopt};
}

Json store(const Standing& standing) {
  Json repairs = Json::array();
  for (const Time time : standing.repairs) repairs.push_back(k8s::format_time(time));
  return {{"owned", store(standing.owned)},
          {"applied", store(standing.applied)},
          {"previous", store(standing.previous)},
          {"held", standing.held},
          {"repairs", repairs}};
}

Standing load_standing(const Field& field) {
  Standing standing{load_files(field["owned"]), load_applied(field["applied"]), load_applied(field["previous"]),
                    field["held"].boolean()};
  for (const Field& time : field["repairs"].items()) standing.repairs.push_back(k8s::parse_time(time.text()));
  return standing;
}

Json store(const Expectation& expected) {
  Json stored{{"settings", to_groups(expected.values.settings)}, {"hasNode", expected.has_node}};
  if (expected.values.reserved_cpus) stored["reservedCpuMillis"] = expected.values.reserved_cpus->value;
  if (expected.pid_limit) stored["pidLimit"] = expected.pid_limit->value;
  return stored;
}

Json store(host::ProcessId id) { return {{"pid", id.pid}, {"startTicks", id.start_ticks}}; }

host::ProcessId load_process(const Field& field) {
  return {field["pid"].integer(0, kLargest), field["startTicks"].integer(0, kLargest)};
}

Expectation load_expectation(const Field& field) {
  Expectation expected{.values = {from_groups(field["settings"].json())}, .has_node = field["hasNode"].boolean()};
  if (const Field cpus = field["reservedCpuMillis"]) expected.values.reserved_cpus = {cpus.integer(0, kLargest)};
  if (const Field limit = field["pidLimit"]) expected.pid_limit = {limit.integer(-kLargest, kLargest)};
  return expected;
}

}  // namespace

Json to_json(const Journal& journal) {
  Json stored{{"formatVersion", kJournalFormat},
              {"standing", store(journal.standing)},
              {"grant", journal.grant},
              {"approval", journal.approval}};
  if (const auto& failure = journal.failure) {
    stored["failure"] = {{"revision", failure->revision}, {"message", failure->message}};
  }
  if (const auto& change = journal.pending) {
    stored["pending"] = {{"files", store(change->files)},
                         {"result", store(change->result)},
                         {"unit", change->unit},
                         {"expectNew", store(change->expect_new)},
                         {"expectOld", store(change->expect_old)},
                         {"summary", change->summary},
                         {"grant", change->grant}};
    if (change->kubelet) stored["pending"]["kubelet"] = store(*change->kubelet);
  }
  if (const auto& unloaded = journal.unloaded) {
    stored["unloaded"] = {{"kubelet", store(unloaded->kubelet)},
                          {"files", store(unloaded->files)},
                          {"expected", store(unloaded->expected)},
                          {"standing", store(unloaded->standing)}};
  }
  return stored;
}

Journal journal_from_json(const Json& stored) {
  const Field top(stored);
  if (const auto format = top.required("formatVersion").integer(1, kLargest); format > kJournalFormat) {
    throw std::runtime_error(fmt::format("{}/journal.json has format {}, and this Tare reads up to {}; upgrade Tare",
                                         kStateFolder, format, kJournalFormat));
  }
  Journal journal{.standing = load_standing(top.required("standing")),
                  .grant = top["grant"].text(),
                  .approval = top["approval"].text()};
  if (const Field failure = top["failure"]) journal.failure = {failure["revision"].text(), failure["message"].text()};
  if (const Field change = top["pending"]) {
    journal.pending = {load_files(change["files"]),
                       load_standing(change["result"]),
                       change["unit"].text(),
                       load_expectation(change["expectNew"]),
                       load_expectation(change["expectOld"]),
                       change["summary"].text(),
                       change["grant"].text()};
    if (change["kubelet"]) journal.pending->kubelet = load_process(change["kubelet"]);
  }
  if (const Field unloaded = top["unloaded"]) {
    journal.unloaded = {load_process(unloaded["kubelet"]), load_files(unloaded["files"]),
                        load_expectation(unloaded["expected"]), load_standing(unloaded["standing"])};
  }
  return journal;
}

Journal load_journal(const posix::Root& root) {
  try {
    const auto text = posix::read_file(journal_path(root), kMaxJournalBytes);
    return text ? journal_from_json(document::parse_json(*text, "its text")) : Journal();
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format(
        "{} is damaged ({}); restore it, or move it away to take the kubelet's files as they are for the original",
        journal_path(root), error.what()));
  }
}

void save_journal(const posix::Root& root, const Journal& journal) {
  // An environment file may hold secrets.
  posix::replace_file(journal_path(root), document::to_text(to_json(journal), 2) + "\n", 0600);
}

}  // namespace tare::kubelet
