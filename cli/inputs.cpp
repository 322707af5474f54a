#include "cli/inputs.h"

#include <fmt/format.h>

#include <system_error>

#include "api/policy.h"
#include "cli/cluster.h"
#include "cli/terminal.h"
#include "host/totals.h"
#include "posix/file.h"
#include "reservation/presets.h"

namespace tare::cli {
namespace {

constexpr std::array kTotalFlags{"--cpus", "--memory", "--pids", "--storage"};

std::int64_t flag_amount(std::string_view flag, Resource resource, const std::string& text) {
  const Json value = text;
  return document::Field(value, std::string(flag)).parse([&](const std::string& spelled) {
    return reservation::parse_amount(resource, spelled);
  });
}

reservation::Policy read_named_policy(const std::string& name) {
  if (const auto* preset = reservation::find_preset(name)) return api::parse_policy(preset->text, name).values;
  const bool looks_like_file = name == "-" || name.find('/') != std::string::npos || name.ends_with(".yaml") ||
                               name.ends_with(".yml") || name.ends_with(".json");
  if (!looks_like_file && !posix::exists(name)) {
    throw std::invalid_argument(fmt::format("--policy {:?} is neither a preset nor a file; {}", name,
                                            document::suggest(name, reservation::preset_names())));
  }
  const auto policy = api::parse_policy(posix::read_input(name), name == "-" ? "standard input" : name);
  if (policy.strategy.mode == rollout::Mode::Restore) {
    throw std::invalid_argument(name + ": its rollout mode is Restore; on one node, use `tare rollback --original`");
  }
  return policy.values;
}

Subject read_this_machine(const Options& options) {
  const posix::Root root(options.host_root);
  try {
    const kubelet::KubeletState state = read_node_kubelet(options, root, read_journal_or_warn(root));
    return {state.machine, state.original.values};
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::permission_denied) throw;
    tell("warning", fmt::format("{}; planning as for a kubelet with its defaults", error.what()));
    return {host::read_totals(root, "/")};
  }
}

}  // namespace

reservation::Policy load_policy(const std::string& name, const Options& options) {
  reservation::Policy policy = read_named_policy(name.empty() ? std::string(reservation::kDefaultPreset) : name);
  for (const auto group : reservation::kGroups) {
    const std::string flag = fmt::format("--{}", names_of(group).flag);
    for (const std::string& text : options.fixed.at(static_cast<std::size_t>(group))) {
      const Json spelled = text;
      const Json values = document::Field(spelled, flag).parse([&](const std::string& pairs) {
        return reservation::parse_flag_value(group, pairs);
      });
      api::read_fixed(document::Field(values, flag), group, policy);
    }
  }
  return policy;
}

bool chooses_values(const Options& options) {
  return !options.policy.empty() || options.max_pods > 0 || options.fixed != Options().fixed;
}

kubelet::Goal chosen_goal(const Options& options, kubelet::Actor by) {
  kubelet::Goal goal{.policy = load_policy(options.policy, options)};
  goal.record = {by, goal.policy.name, api::revision_of(goal.policy), api::write_values(goal.policy)};
  if (options.max_pods > 0) goal.record.max_pods = options.max_pods;
  return goal;
}

kubelet::Goal repair_goal(const kubelet::Applied& applied) {
  return {kubelet::Goal::Kind::Repair, api::read_values(document::Field(applied.policy), applied.name), applied};
}

Subject load_subject(const Options& options) {
  const auto total = [&](Resource resource) { return options.totals.at(static_cast<std::size_t>(resource)); };
  Resources given;
  for (const Resource resource : kResources) {
    if (total(resource).empty()) continue;
    const char* flag = kTotalFlags.at(static_cast<std::size_t>(resource));
    given[resource] = flag_amount(flag, resource, total(resource));
    if (given[resource] == 0) throw std::invalid_argument(fmt::format("{} must be above zero", flag));
  }
  Subject subject = given[Resource::Cpu] && given[Resource::Memory] ? Subject() : read_this_machine(options);
  for (const Resource resource : kResources) {
    if (given[resource]) subject.machine.capacity[resource] = given[resource];
  }
  if (!options.huge_pages.empty())
    subject.machine.huge_pages = {flag_amount("--hugepages", Resource::Memory, options.huge_pages)};
  if (options.max_pods > 0) subject.before.max_pods = options.max_pods;
  return subject;
}

kubelet::Journal read_journal_or_warn(const posix::Root& root) {
  try {
    return kubelet::load_journal(root);
  } catch (const kubelet::DamagedJournal& error) {
    tell("warning", fmt::format("{}; going by the kubelet's files alone", error.what()));
    return {};
  }
}

kubelet::KubeletState read_node_kubelet(const Options& options, const posix::Root& root,
                                        const kubelet::Journal& journal) {
  return kubelet::read_kubelet_state(root, {options.kubelet_config, options.kubelet_config_dir}, journal.own_writes());
}

kubelet::KubeletState find_kubelet(const Options& options, const posix::Root& root) {
  const kubelet::Files files(root);
  const kubelet::Hints hints{options.kubelet_config, options.kubelet_config_dir};
  return {.installation = kubelet::find_installation(files, hints, kubelet::find_kubelet_process(root)),
          .original_files = files};
}

NodeAccess::NodeAccess(const Options& options, const kubelet::KubeletState& state)
    : node(options.node_name.empty() ? state.installation.node_name : options.node_name) {
  const k8s::Client::Options patience{.timeout = std::chrono::seconds(5)};
  if (!options.kubeconfig.empty()) {
    client = std::make_unique<k8s::Client>(cluster_config(options), patience);
    return;
  }
  try {
    if (state.installation.kubeconfig.empty()) throw std::runtime_error("the kubelet has no kubeconfig");
    client = std::make_unique<k8s::Client>(k8s::load_kubeconfig({state.installation.kubeconfig}, "", state.root()),
                                           patience);
  } catch (const std::exception& cause) {
    error = cause.what();
  }
}

kubelet::ClusterView NodeAccess::view() const {
  return client ? kubelet::view_cluster(*client, node) : kubelet::ClusterView{.error = error};
}

}  // namespace tare::cli
