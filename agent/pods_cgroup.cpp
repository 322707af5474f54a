#include "agent/pods_cgroup.h"

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>

#include "host/process.h"
#include "kubelet/discover/file_change.h"
#include "posix/file.h"
#include "posix/text.h"
#include "reservation/quantity.h"

namespace tare::agent {
namespace {

constexpr std::string_view kProtectionScript =
#include "protection.inc"
    ;

constexpr const char* kProtectionUnit = "tare-protection.service";

std::string note_path() { return fmt::format("{}/protection", kubelet::kStateFolder); }
std::string script_path() { return note_path() + ".sh"; }

/// The note's words, as protection.sh reads them.
enum NoteWord : std::size_t { Boot, Deadline, File, Slice, Property, Kubelets, Previous, Lowered, NoteWords };

}  // namespace

std::string PodsCgroup::path() const {
  const auto pods = cgroups_.pods();
  if (!pods) throw std::runtime_error("the pods' cgroup is not found");
  return *pods;
}

std::string PodsCgroup::slice() const {
  const std::string pods = path();
  if (!pods.ends_with(".slice")) throw std::runtime_error("that needs the kubelet's cgroupDriver to be systemd");
  return pods.substr(pods.rfind('/') + 1);
}

std::string PodsCgroup::limit_file() const {
  return cgroups_.location("memory", path()) + (cgroups_.is_v2() ? "/memory.max" : "/memory.limit_in_bytes");
}

Bytes PodsCgroup::read_limit_file() const {
  const auto limit = posix::to_integer(root_.read_kernel(limit_file()));
  if (!limit || *limit > reservation::kMaxAmount) throw std::runtime_error("the kubelet has set no limit on the pods");
  return {*limit};
}

bool PodsCgroup::has_note() const { return root_.exists(note_path()); }

PodsLimit PodsCgroup::read_limit() const {
  const Bytes in_force = read_limit_file();
  const std::string note = root_.read(note_path()).value_or("");
  const auto words = posix::split(note, " \n");
  if (words.size() != NoteWords || words[Boot] != posix::trim(host::boot_id(root_))) return {in_force, in_force};
  const auto amount = [&](NoteWord word) { return Bytes{posix::to_integer(words[word]).value_or(0)}; };
  // Any other value is from a kubelet that has started since.
  const bool is_ours = in_force == amount(Lowered) || in_force == amount(Previous);
  return {is_ours ? std::max(amount(Kubelets), in_force) : in_force, in_force};
}

Bytes PodsCgroup::read_use() const {
  const host::Charge charge = cgroups_.charged(path());
  if (!charge.memory) throw std::runtime_error("the pods' memory cannot be read");
  return *charge.memory + charge.huge_pages;
}

// The deadline is a time since boot, which no clock's step moves.
void PodsCgroup::arm(const PodsLimit& limit, Bytes next) {
  const auto deadline = std::chrono::ceil<Seconds>(host::uptime(root_) + patience_);
  const std::string note =
      fmt::format("{} {} {} {} {} {} {} {}\n", posix::trim(host::boot_id(root_)), deadline.count(), limit_file(),
                  slice(), property(), limit.kubelets.value, limit.in_force.value, next.value);
  posix::make_folders(root_.locate(kubelet::kStateFolder));
  posix::replace_file(root_.locate(note_path()), note, 0600);
  if (root_.read(script_path()) != kProtectionScript)
    posix::replace_file(root_.locate(script_path()), kProtectionScript);
  if (bus_.active_state(kProtectionUnit) != "active") bus_.run_script(kProtectionUnit, script_path());
}

void PodsCgroup::write_limit(Bytes from, Bytes to) {
  bus_.set_property(slice(), property(), std::to_string(to.value));
  const Bytes found = read_limit_file();
  if (found == to) return;
  // Cgroup v1 refuses a limit below present use, and systemd would try again at its next reload.
  if (found == from) bus_.set_property(slice(), property(), std::to_string(from.value));
  throw std::runtime_error(
      fmt::format("it was set to {}, and reads {}", reservation::describe(to), reservation::describe(found)));
}

void PodsCgroup::set_limit(const PodsLimit& limit, Bytes next) {
  arm(limit, next);
  if (next != limit.in_force) write_limit(limit.in_force, next);
}

void PodsCgroup::restore(const PodsLimit& limit) {
  if (limit.in_force != limit.kubelets) write_limit(limit.in_force, limit.kubelets);
  if (bus_.active_state(kProtectionUnit) == "active") bus_.stop(kProtectionUnit);
  posix::remove_file(root_.locate(script_path()));
  posix::remove_file(root_.locate(note_path()));
}

}  // namespace tare::agent
