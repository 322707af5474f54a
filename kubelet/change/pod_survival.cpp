#include "kubelet/change/pod_survival.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare::kubelet {
namespace {

using ContainerState = PodContainer::State;

bool has_ended(const PodContainer& container) {
  return container.state == ContainerState::Succeeded || container.state == ContainerState::Failed;
}

// A pod that exits by itself has no reason, and one that passes a limit of its own is evicted in other words.
bool was_ended_by_the_node(const BoundPod& pod) {
  if (pod.phase != BoundPod::Phase::Failed || pod.reason.empty() || pod.reason == "DeadlineExceeded") return false;
  return pod.reason != "Evicted" || pod.message.find("The node") != std::string::npos;
}

void check_pod(const ExpectedPod& expected, const BoundPod& pod, Survival& survival) {
  const auto harm = [&](std::string_view what) { survival.harmed.push_back(fmt::format("{} ({})", pod.name, what)); };
  if (was_ended_by_the_node(pod)) return harm(pod.reason);
  if (pod.deleting) return;
  const bool is_finishing =
      pod.has_finished() ||
      (!pod.restarts_always && std::any_of(pod.containers.begin(), pod.containers.end(), [](const auto& each) {
        return each.kind == PodContainer::Kind::App && has_ended(each);
      }));
  bool is_back = pod.ready || !expected.ready;
  for (const ExpectedPod::Container& before : expected.containers) {
    const auto now = std::find_if(pod.containers.begin(), pod.containers.end(),
                                  [&](const PodContainer& each) { return each.name == before.name; });
    if (now == pod.containers.end()) continue;
    if (now->state == ContainerState::OomKilled) return harm(before.name + " was OOM-killed");
    if (is_finishing) continue;
    if (!now->id.empty() && now->id != before.id) return harm(before.name + " restarted");
    is_back = is_back && now->state == ContainerState::Running && (now->ready || !before.ready);
  }
  if (!is_back && !is_finishing) survival.unready.push_back(pod.name);
}

}  // namespace

ExpectedPods expect_pods(const BoundPods& pods, Time now) {
  // The kubelet itself forgives a container's crashes after this long.
  constexpr std::chrono::minutes kSteadyAfter{10};
  ExpectedPods expected;
  for (const BoundPod& pod : pods) {
    if (pod.has_finished() || pod.deleting) continue;
    ExpectedPod& each = expected.emplace_back(ExpectedPod{pod.name, pod.uid, pod.ready && !pod.is_tare_agent});
    if (pod.is_tare_agent) continue;  // the next agent finishes the change of one that died
    for (const PodContainer& container : pod.containers) {
      if (container.kind == PodContainer::Kind::Init) continue;
      if (container.state != ContainerState::Running ||
          (container.restarts > 0 && now - container.started < kSteadyAfter)) {
        each.ready = each.ready && container.state == ContainerState::Running && container.restarts == 1;
        continue;
      }
      each.containers.push_back({container.name, container.id, container.ready});
      if (container.ready) each.probe_time = std::max(each.probe_time, container.probe_time);
    }
  }
  return expected;
}

Survival check_survival(const ExpectedPods& expected, const BoundPods& now, const std::set<std::string>& containers) {
  Survival survival;
  for (const ExpectedPod& before : expected) {
    const auto pod = std::find_if(now.begin(), now.end(), [&](const BoundPod& each) { return each.uid == before.uid; });
    if (!before.uid.empty()) {
      if (pod != now.end()) check_pod(before, *pod, survival);
    } else if (std::any_of(before.containers.begin(), before.containers.end(),
                           [&](const auto& each) { return !containers.contains(each.id); })) {
      survival.harmed.push_back(before.name + " (a container stopped)");
    }
  }
  return survival;
}

}  // namespace tare::kubelet
