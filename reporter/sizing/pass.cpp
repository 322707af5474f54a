#include "reporter/sizing/pass.h"

#include <fmt/format.h>

#include "telemetry/log.h"

namespace tare::reporter {
namespace {

void record(k8s::EventRecorder& events, const k8s::Event::Subject& subject, const sizing::Finding& finding) {
  const bool is_normal = finding.reason == sizing::Reason::Sized;
  if (is_normal)
    telemetry::log_info(fmt::format("sizing {}/{}: {}", subject.namespace_, subject.name, finding.message));
  try_to_record(events, {subject, is_normal ? k8s::Event::Type::Normal : k8s::Event::Type::Warning,
                         std::string(name_of(finding.reason)), finding.message});
}

void send_patches(k8s::Client& client, SizingPass& pass, const sizing::Write& write) {
  using Type = k8s::Client::Patch;
  for (const sizing::Patch& patch : write.patches) {
    const Json answer = client.patch(
        k8s::collection_path(pass.resource.subject().namespace_, patch.kind) + "/" + k8s::escape(patch.name),
        patch.type == sizing::Patch::Type::Merge ? Type::Merge : Type::Operations,
        sizing::guarded(patch, pass.facts.groups[write.group].target));
    sizing::note_answer(pass.facts, write, patch, answer);
  }
}

}  // namespace

void read_targets(k8s::NamespaceReader& reader, SizingPass& pass) {
  const std::string& namespace_ = pass.resource.subject().namespace_;
  std::map<std::string, std::optional<Json>> owners;  // one for all the groups, as a rule
  const auto get = [&](const std::string& kind, const std::string& name) {
    if (!kind.starts_with("Vald")) return reader.get(namespace_, kind, name);
    const std::string key = kind + "/" + name;
    if (!owners.contains(key)) owners.emplace(key, reader.get(namespace_, kind, name));
    return owners.at(key);
  };
  const auto list = [&](const std::string& kind) { return reader.list(namespace_, kind); };
  try {
    for (sizing::Target& target : sizing::read_targets(pass.spec, {get, list}))
      pass.facts.groups.push_back({std::move(target)});
  } catch (const k8s::ApiError& error) {
    if (error.status() != k8s::ApiError::kForbidden) throw;
    for (const sizing::Group& group : pass.spec.groups)
      pass.facts.groups.emplace_back().target.problem = group.finding(sizing::Reason::ApiError, error.what());
    pass.failure = std::current_exception();
  }
}

void write_status(k8s::Client& client, OwnedStatus& resource, const Json& status,
                  const std::vector<sizing::Condition>& conditions) {
  std::vector<Condition> standard;
  standard.reserve(conditions.size());
  for (const sizing::Condition& each : conditions)
    standard.push_back({each.type, each.is_true, each.reason, each.message});
  resource.write(client, resource.complete(status, standard));
}

void perform(k8s::Client& client, k8s::EventRecorder& events, SizingPass& pass) try {
  const k8s::Event::Subject& subject = pass.resource.subject();
  pass.resource.write(client, pass.step.status_before_writes);
  for (const sizing::Finding& warning : pass.step.events_before_writes) record(events, subject, warning);
  for (const sizing::Write& write : pass.step.writes) {
    try {
      send_patches(client, pass, write);
      record(events, subject, sizing::note_written(pass.step, pass.facts, write));
    } catch (const k8s::ApiError& error) {
      // Only a refusal says something of the target; any other failure is the API server's, and will pass.
      if (error.status() == k8s::ApiError::kForbidden || error.status() == k8s::ApiError::kInvalid)
        pass.step.findings.push_back(pass.spec.groups[write.group].finding(sizing::Reason::ApiError, error.what()));
      pass.failure = std::current_exception();
    }
  }
  write_status(client, pass.resource, sizing::status_after(pass.step, pass.facts),
               sizing::conditions_after(pass.step, pass.facts));
} catch (const k8s::ApiError&) {
  pass.failure = std::current_exception();
}

}  // namespace tare::reporter
