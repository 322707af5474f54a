#include "advice/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "document/phrases.h"

namespace tare::advice {
namespace {

using reservation::describe_amount;

constexpr std::size_t kMostNamed = 3;

std::string describe_per_pod(Resource r, double amount) {
  return r == Resource::Memory ? fmt::format("{:.1f}Mi", amount / kMi) : fmt::format("{:.1f}", amount);
}

std::string describe_pods(const Fit& fit) {
  if (fit.fewest_pods == fit.most_pods) return fmt::format("{} pods", fit.most_pods);
  return fmt::format("{} to {} pods", fit.fewest_pods, fit.most_pods);
}

std::string describe_line(const reservation::Term& line, Resource r) {
  std::string text = describe_amount(r, line.base);
  if (line.per_pod > 0) text += fmt::format(" + {} a pod", describe_amount(r, line.per_pod));
  if (!line.tiers.empty()) text += fmt::format(" + {}% of the machine", format_percent(line.tiers.back().percent));
  return text;
}

std::string describe_one_offs(const Fit& fit) {
  const OneOff& top = fit.one_offs.at(0);
  const std::size_t more = fit.one_off_count - 1;
  std::string others;
  if (more == 1) others = fmt::format("; so did {} on {}", fit.one_offs[1].node, format_date(fit.one_offs[1].date));
  if (more > 1) others = fmt::format("; there are {} more such peaks", more);
  return fmt::format("a peak that has not recurred is left out: {} used {} of {} on {}, where {} is usual{}", top.node,
                     describe_amount(fit.resource, top.used), names_of(fit.resource).policy, format_date(top.date),
                     describe_amount(fit.resource, top.expected), others);
}

}  // namespace

std::optional<std::string> too_little_history(const Recommendation& recommendation, Seconds least) {
  if (recommendation.main().fits.empty()) return "there is no history of the daemons' use yet";
  if (recommendation.history >= least) return std::nullopt;
  return fmt::format("there is {} of history, and {} is needed", k8s::describe_duration(recommendation.history),
                     k8s::describe_duration(least));
}

std::string describe(const Fit& fit) {
  const Resource r = fit.resource;
  if (r == Resource::Cpu)
    return fmt::format("up to {}, sustained (measured at {})", describe_amount(r, fit.used), describe_pods(fit));
  constexpr double kSmallestShareShown = 5e-5;
  std::string text = fmt::format("{} + {} a pod", describe_amount(r, std::llround(fit.likely.base)),
                                 describe_per_pod(r, fit.per_pod.likely));
  if (fit.likely.slopes.share >= kSmallestShareShown)
    text += fmt::format(" + {:.2f}% of the machine", fit.likely.slopes.share * 100);
  if (!fit.per_pod.is_measured) {
    return fmt::format("{} (assumed {} a pod, because the nodes ran only {})", text,
                       describe_per_pod(r, fit.per_pod.likely), describe_pods(fit));
  }
  return fmt::format("{} (measured at {}: {} to {} a pod)", text, describe_pods(fit),
                     describe_per_pod(r, fit.per_pod.least), describe_per_pod(r, fit.per_pod.most));
}

std::string describe(const reservation::Rule& rule, Resource resource) {
  std::string text = describe_line(rule.term, resource);
  for (const reservation::Term& cap : rule.max) text += ", at most " + describe_line(cap, resource);
  for (const reservation::Rule::Floor& floor : rule.floors) text += ", at least " + describe_line(floor.term, resource);
  return text;
}

std::string describe(const Outlier& outlier, Resource resource) {
  return fmt::format("{} is an outlier and is left out: its daemons used {} of {}{}, where the others would use {}",
                     outlier.node, describe_amount(resource, outlier.used), names_of(resource).policy,
                     outlier.is_rising ? ", and more each day" : "", describe_amount(resource, outlier.expected));
}

std::string describe(const NodeGroup& group) {
  if (group.kind == NodeGroup::Kind::Main) return "the other nodes";
  if (group.kind == NodeGroup::Kind::Nodes)
    return fmt::format("the node{} {}", group.nodes.size() > 1 ? "s" : "", first_few(group.nodes));
  std::set<std::string> names;
  for (const MachineType& type : group.types) {
    names.insert(type.instance_type.empty() ? fmt::format("{} CPUs", describe_amount(Resource::Cpu, type.millicores))
                                            : type.instance_type);
  }
  return "the nodes of type " + first_few(names);
}

std::string describe_missing(const Attendance& attendance) {
  if (attendance.reasons.empty()) return "";
  const auto& [node, why] = *attendance.reasons.begin();
  const std::int64_t more = attendance.missing - 1;
  return fmt::format("{} {}{}", node, why, more > 0 ? fmt::format(", and {} more cannot be counted", more) : "");
}

std::vector<std::string> describe_set_aside(const Recommendation& recommendation) {
  std::vector<std::string> sentences;
  if (recommendation.boots > 0) sentences.emplace_back("what nodes used while they booted is left out");
  for (const GroupNeeds& group : recommendation.needs) {
    for (const auto& [resource, fit] : group.fits) {
      if (!fit.one_offs.empty()) sentences.push_back(describe_one_offs(fit));
      for (std::size_t i = 0; i < std::min(fit.outliers.size(), kMostNamed); ++i)
        sentences.push_back(describe(fit.outliers[i], resource));
      if (fit.outlier_count > kMostNamed) {
        sentences.push_back(
            fmt::format("{} nodes in all are outliers in {}", fit.outlier_count, names_of(resource).policy));
      }
    }
  }
  return sentences;
}

std::string describe_heavier(const Recommendation& recommendation, std::size_t group) {
  const GroupNeeds& heavier = recommendation.needs.at(group);
  std::string text = "the daemons steadily need more on " + describe(recommendation.groups.at(group));
  if (heavier.sizes.empty()) return text;
  // In the resource where they differ most.
  const Shape shape = largest(heavier.sizes);
  std::string amounts;
  double highest_ratio = 0;
  for (const auto& [resource, fit] : heavier.fits) {
    const auto usual = recommendation.main().fits.find(resource);
    if (usual == recommendation.main().fits.end()) continue;
    const double theirs = fit.need(shape).if_short;
    const double others = std::max(usual->second.need(shape).if_short, 1.0);
    if (theirs / others <= highest_ratio) continue;
    highest_ratio = theirs / others;
    amounts = fmt::format(": {} of {}, where the others would need {}", describe_amount(resource, std::llround(theirs)),
                          names_of(resource).policy, describe_amount(resource, std::llround(others)));
  }
  return text + amounts;
}

}  // namespace tare::advice
