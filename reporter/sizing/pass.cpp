#include "reporter/sizing/pass.h"

#include <fmt/format.h>

#include "telemetry/log.h"

namespace tare::reporter {

void read_targets(k8s::Client& client, SizingPass& pass) {
  for (const sizing::Group& group : pass.spec->groups) {
    Target& target = pass.facts.groups.emplace_back().target;
    try {
      target = read_target(client, pass.facts.subject.namespace_, group);
    } catch (const k8s::ApiError& error) {
      if (error.status() != k8s::ApiError::kForbidden) throw;
      target.problem = group.finding(sizing::Reason::ApiError, error.what());
      pass.failure = std::current_exception();
    }
  }
}

void perform(k8s::Client& client, k8s::EventRecorder& events, SizingPass& pass) try {
  const k8s::Event::Subject& subject = pass.facts.subject;
  pass.resource.write(client, pass.step.status_before_writes);
  for (const TargetWrite& write : pass.step.writes) {
    const sizing::Group& group = pass.spec->groups[write.group];
    try {
      write_target(client, subject.namespace_, group, write.changes, pass.facts.groups[write.group].target);
      note_written(pass.step, pass.facts, write);
    } catch (const k8s::ApiError& error) {
      note_failure(pass.step, group, error);
      pass.failure = std::current_exception();
    }
  }
  for (const k8s::Event& event : pass.step.events) {
    if (event.type == k8s::Event::Type::Normal)
      telemetry::log_info(fmt::format("sizing {}/{}: {}", subject.namespace_, subject.name, event.message));
    try_to_record(events, event);
  }
  pass.resource.write(client, pass.resource.complete(status_after(pass.step, pass.facts),
                                                     sizing_conditions(pass.step.findings, pass.spec->applies)));
} catch (const k8s::ApiError&) {
  pass.failure = std::current_exception();
}

}  // namespace tare::reporter
