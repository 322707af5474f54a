#include "reporter/sizing/pass.h"

#include <fmt/format.h>

#include <set>

#include "sizing/kinds.h"
#include "telemetry/events.h"
#include "telemetry/log.h"

namespace tare::reporter {
namespace {

void record(k8s::EventRecorder& events, const k8s::Event::Subject& subject, const sizing::Finding& finding) {
  const bool is_normal = finding.reason == sizing::Reason::Sized;
  if (is_normal)
    telemetry::log_info(fmt::format("sizing {}/{}: {}", subject.namespace_, subject.name, finding.message));
  telemetry::try_to_record(events, {subject, is_normal ? k8s::Event::Type::Normal : k8s::Event::Type::Warning,
                                    std::string(name_of(finding.reason)), finding.message});
}

std::string path_of(const SizingPass& pass, const sizing::Patch& patch) {
  return k8s::collection_path(sizing::api_version_of(patch.kind), pass.resource.subject().namespace_, patch.kind) +
         "/" + k8s::escape(patch.name);
}

bool is_refusal(const k8s::ApiError& error) {
  return error.status() == k8s::ApiError::kForbidden || error.status() == k8s::ApiError::kInvalid ||
         error.status() == k8s::ApiError::kBadRequest;
}

void resize_pods(k8s::Client& client, SizingPass& pass) {
  std::set<std::size_t> failed;
  for (const auto& [group, patch] : pass.step.pod_writes) {
    if (failed.contains(group)) continue;
    try {
      patch_pod(client, pass.resource.subject().namespace_, patch);
    } catch (const k8s::ApiError& error) {
      failed.insert(group);
      if (!is_refusal(error) && error.status() != k8s::ApiError::kNotFound) {
        pass.failure = std::current_exception();
        continue;
      }
      // A quota or a missing right is no reason to replace pods.
      const bool restart_helps =
          error.status() == k8s::ApiError::kInvalid || error.status() == k8s::ApiError::kNotFound;
      const std::string message = fmt::format("the API server refuses to resize {} ({})", patch.pod, error.what());
      telemetry::log_warning(message);
      sizing::note_refused_resize(pass.step, group, {message, restart_helps}, k8s::now());
    }
  }
}

// Dry runs. Once the template is written, only the partition and then the pods' labels keep them from being replaced.
std::optional<std::string> try_in_place(k8s::Client& client, const SizingPass& pass, const sizing::Write& write) {
  constexpr const char* kDryRun = "?dryRun=All";
  const sizing::GroupFacts& own = pass.facts.groups[write.group];
  const sizing::Patch& patch = write.patches.at(0);
  const Json answer =
      client.patch(path_of(pass, patch) + kDryRun, k8s::Client::Patch::Operations, sizing::guarded(patch, own.target));
  if (!sizing::is_as_recorded(answer)) return "an admission webhook would alter the new template or the partition";
  try {
    if (own.pods && !own.pods->empty())
      patch_pod(client, pass.resource.subject().namespace_, sizing::label_patch(own.pods->front(), "dry-run"), kDryRun);
  } catch (const k8s::ApiError& error) {
    if (!is_refusal(error)) throw;
    return fmt::format("the API server refuses to label them with the new revision ({})", error.what());
  }
  return std::nullopt;
}

void send_patches(k8s::Client& client, SizingPass& pass, const sizing::Write& write) {
  using Type = k8s::Client::Patch;
  for (const sizing::Patch& patch : write.patches) {
    const Json answer =
        client.patch(path_of(pass, patch), patch.type == sizing::Patch::Type::Merge ? Type::Merge : Type::Operations,
                     sizing::guarded(patch, pass.facts.groups[write.group].target));
    sizing::note_answer(pass.facts, write, patch, answer);
  }
}

}  // namespace

sizing::ListPods pod_lister(k8s::NamespaceReader& reader) {
  return std::bind_front(&k8s::NamespaceReader::list_pods, &reader);
}

void patch_pod(k8s::Client& client, const std::string& namespace_, const sizing::PodPatch& patch,
               std::string_view query) {
  try {
    client.patch(fmt::format("{}/{}{}{}", k8s::collection_path("v1", namespace_, "Pod"), k8s::escape(patch.pod),
                             patch.is_resize ? "/resize" : "", query),
                 k8s::Client::Patch::Operations, patch.body);
  } catch (const k8s::ApiError& error) {
    // A cluster without pods/resize answers 404 too, but names no pod.
    const bool is_gone =
        error.status() == k8s::ApiError::kNotFound &&
        std::string_view(error.what()).find('"' + patch.pod + "\" not found") != std::string_view::npos;
    if (error.status() != k8s::ApiError::kConflict && !is_gone) throw;
  }
}

void read_targets(k8s::NamespaceReader& reader, SizingPass& pass) {
  const std::string& namespace_ = pass.resource.subject().namespace_;
  std::map<std::string, std::optional<Json>> owners;  // one for all the groups, as a rule
  const auto get = [&](const std::string& kind, const std::string& name) {
    if (!sizing::is_owner_kind(kind)) return reader.get(namespace_, kind, name);
    const std::string key = kind + "/" + name;
    if (!owners.contains(key)) owners.emplace(key, reader.get(namespace_, kind, name));
    return owners.at(key);
  };
  const auto list = [&](const std::string& kind) { return reader.list(namespace_, kind); };
  try {
    for (sizing::Target& target : sizing::read_targets(pass.spec, {get, list}))
      pass.facts.groups.push_back({std::move(target)});
    sizing::list_unbound_pods(pod_lister(reader), namespace_, pass.facts);
  } catch (const k8s::ApiError& error) {
    if (error.status() != k8s::ApiError::kForbidden) throw;
    for (const sizing::RoleGroup& group : pass.spec.groups)
      pass.facts.groups.emplace_back().target.problem = group.finding(sizing::Reason::ApiError, error.what());
    pass.failure = std::current_exception();
  }
}

void perform(k8s::Client& client, k8s::EventRecorder& events, SizingPass& pass) try {
  const k8s::Event::Subject& subject = pass.resource.subject();
  pass.resource.write(client, pass.step.status_before_writes);
  for (const sizing::Finding& warning : pass.step.events_before_writes) record(events, subject, warning);
  resize_pods(client, pass);
  for (const sizing::Write& write : pass.step.writes) {
    try {
      if (const auto why = write.is_in_place ? try_in_place(client, pass, write) : std::nullopt) {
        sizing::note_refused_resize(pass.step, write.group, {*why, false}, k8s::now());
        continue;
      }
      send_patches(client, pass, write);
      record(events, subject, sizing::note_written(pass.step, pass.facts, write));
    } catch (const k8s::ApiError& error) {
      // Only a refusal says something of the target; any other failure is the API server's, and will pass.
      if (error.status() == k8s::ApiError::kForbidden || error.status() == k8s::ApiError::kInvalid)
        pass.step.findings.push_back(pass.spec.groups[write.group].finding(sizing::Reason::ApiError, error.what()));
      pass.failure = std::current_exception();
    }
  }
  pass.resource.write(client, pass.resource.complete(sizing::status_after(pass.step, pass.facts),
                                                     sizing::conditions_after(pass.step, pass.facts)));
} catch (const k8s::ApiError&) {
  pass.failure = std::current_exception();
}

}  // namespace tare::reporter
