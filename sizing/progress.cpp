#include "sizing/progress.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare::sizing {

Progress read_progress(const std::string& kind, const Json& object) {
  using document::integer_at;
  const Json& spec = document::at(object, {"spec"});
  const auto count = [&](const char* of_replicas, const char* of_daemon_set) {
    return integer_at(object, {"status", kind == "DaemonSet" ? of_daemon_set : of_replicas});
  };
  return {integer_at(object, {"status", "observedGeneration"}) >= integer_at(object, {"metadata", "generation"}),
          integer_at(spec, {"replicas"}, integer_at(object, {"status", "desiredNumberScheduled"})),
          count("replicas", "currentNumberScheduled"),
          count("updatedReplicas", "updatedNumberScheduled"),
          count("readyReplicas", "numberReady"),
          integer_at(spec, {"updateStrategy", "rollingUpdate", "partition"}),
          document::at(spec, {"updateStrategy", "type"}) == "OnDelete",
          document::is_true_at(spec, {"paused"})};
}

std::optional<Finding> lag_of(const RoleGroup& group, const Workload& workload, const Progress& progress) {
  const std::string& name = group.target.name;
  if (!progress.is_observed) return group.finding(Reason::RollingOut, name + " has not begun to roll out its spec");
  if (const std::int64_t old = progress.pods - progress.updated; old > 0) {
    const std::string fact = fmt::format(
        "{} of the {} pods of {} still have the old template, and with it the old size", old, progress.pods, name);
    const auto stuck = [&](const char* cause) { return group.finding(Reason::PodsNotReplaced, fact + "; " + cause); };
    if (progress.on_delete) return stuck("its updateStrategy is OnDelete, so delete them to replace them");
    if (progress.paused) return stuck("it is paused, so resume it to replace them");
    if (old <= progress.partition) return stuck("lower its partition to replace them");
    return group.finding(Reason::RollingOut, fact);
  }
  // Within its range, an autoscaler's pods come and go all day.
  const bool is_autoscaled = workload.fields.contains("autoscaling");
  const std::int64_t needed = std::min(
      progress.desired, document::integer_at(workload.fields, {"autoscaling", "minReplicas"}, progress.desired));
  if (progress.ready < needed)
    return group.finding(Reason::PodsNotReady,
                         fmt::format("{} of {} pods of {} are ready", progress.ready, needed, name));
  if (!is_autoscaled && progress.pods > progress.desired)
    return group.finding(Reason::RollingOut, fmt::format("{} still has {} pods", name, progress.pods));
  return std::nullopt;
}

}  // namespace tare::sizing
