#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/systemctl.h"
#include "cli/terminal.h"

namespace tare::cli {
namespace {

kubelet::Preflight check_node(const Options& options, const posix::Root& root) {
  const kubelet::Journal journal = read_journal_or_warn(root);
  std::optional<kubelet::KubeletState> state;
  try {
    state = read_node_kubelet(options, root, journal);
  } catch (const kubelet::Refusal& refusal) {
    return {refusal.findings()};
  } catch (const std::invalid_argument& error) {
    return {{{kubelet::Reason::BrokenConfiguration, error.what()}}};
  }
  if (!state->installation.found()) return {{{kubelet::Reason::NoKubelet, "there is no kubelet on this machine"}}};

  kubelet::ClusterView view = NodeAccess(options, *state).view();
  kubelet::PreflightFacts facts = kubelet::read_facts(std::move(*state), std::move(view));
  Systemctl systemd(root);
  kubelet::ask_about_unit(facts, systemd);
  kubelet::Preflight preflight = kubelet::run_preflight(facts, kubelet::plain_restart(facts.state));
  if (!facts.state.installation.process) preflight.warnings.emplace_back("the kubelet is not running");
  if (journal.pending) preflight.warnings.push_back("a change is unfinished: " + journal.pending->summary);
  return preflight;
}

}  // namespace

Exit run_check(const Options& options) {
  kubelet::Preflight preflight = check_node(options, posix::Root(options.host_root));
  if (options.accept_pending_edits) {
    std::erase_if(preflight.findings, [](const auto& each) { return each.reason == kubelet::Reason::PendingEdits; });
  }
  const bool is_safe = preflight.findings.empty();
  if (options.output == "json") {
    Json findings = Json::array();
    for (const kubelet::Finding& each : preflight.findings) {
      findings.push_back({{"reason", name_of(each.reason)}, {"message", each.message}, {"pods", each.pods}});
    }
    print_json({{"safe", is_safe}, {"findings", findings}, {"warnings", preflight.warnings}});
    return is_safe ? Exit::Done : Exit::Refused;
  }
  print(is_safe ? paint(Ink::Green, "safe") + ": the node and its pods would survive a restart of the kubelet\n"
                : paint(Ink::Red, "not safe") + " to restart the kubelet\n");
  for (const kubelet::Finding& each : preflight.findings) {
    print(fmt::format("  {}: {}\n", name_of(each.reason), printable(each.message)));
  }
  for (const std::string& warning : preflight.warnings) tell("warning", warning);
  return is_safe ? Exit::Done : Exit::Refused;
}

}  // namespace tare::cli
