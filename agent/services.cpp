#include "agent/services.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <utility>

namespace tare::agent {
namespace {

constexpr int kSamplesBetweenServiceReads = 20;

struct Ranking {
  Resource resource;
  std::size_t places;
  std::int64_t least_move;  ///< of the daemons' use, below which the places are taken to stand
  int least_samples;        ///< between two reads for such a move
};
// Memory is last, so that it decides the order.
constexpr std::array<Ranking, 3> kRankings{
    {{Resource::Pid, 3, 50, 4}, {Resource::Cpu, 3, 100, 4}, {Resource::Memory, 5, 32 * kMi, 1}}};

// A cgroup's name may be any bytes. systemd escapes its units' names to these.
std::string service_name(const std::string& cgroup) {
  std::string name = cgroup.substr(cgroup.rfind('/') + 1);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c <= ' ' || c > '~'; }, '?');
  return name;
}

}  // namespace

std::vector<api::Service> largest_services(std::vector<api::Service> services) {
  std::set<std::string> chosen;
  for (const Ranking& ranking : kRankings) {
    const auto use = [&](const api::Service& service) { return service.used.of(ranking.resource); };
    std::stable_sort(services.begin(), services.end(), [&](const auto& a, const auto& b) { return use(a) > use(b); });
    for (std::size_t place = 0; place < std::min(ranking.places, services.size()); ++place) {
      if (use(services[place]) > 0) chosen.insert(services[place].name);
    }
  }
  std::erase_if(services, [&](const api::Service& service) { return !chosen.contains(service.name); });
  return services;
}

bool ServiceMeter::is_due(const Resources& daemons) const {
  const auto has_moved = [&](const Ranking& ranking) {
    const Resource r = ranking.resource;
    if (daemons[r] && !daemons_[r]) return true;
    return samples_since_ >= ranking.least_samples &&
           std::abs(daemons.of(r) - daemons_.of(r)) > std::max(daemons_.of(r) / 10, ranking.least_move);
  };
  return samples_since_ >= kSamplesBetweenServiceReads || std::any_of(kRankings.begin(), kRankings.end(), has_moved);
}

void ServiceMeter::sample(const std::string& pods, const Resources& daemons, Moment now) {
  ++samples_since_;
  if (!is_due(daemons)) return;

  std::map<std::string, Resources> by_name;  // two slices may each hold a cgroup of one name
  std::map<std::string, std::chrono::microseconds> cpu_times;
  const host::Cgroups cgroups(root_);
  for (const std::string& cgroup : cgroups.services(pods)) {
    const host::Usage usage = cgroups.usage(cgroup);
    Resources& used = by_name[service_name(cgroup)];
    const auto add = [&](Resource r, std::int64_t amount) { used[r] = used.of(r) + amount; };
    if (usage.memory) add(Resource::Memory, usage.memory->needed().value);
    if (usage.tasks) add(Resource::Pid, usage.tasks->value);
    if (!usage.cpu) continue;
    cpu_times[cgroup] = *usage.cpu;
    const auto before = cpu_times_.find(cgroup);
    if (before != cpu_times_.end() && before->second <= *usage.cpu && now > read_at_)
      add(Resource::Cpu, (*usage.cpu - before->second) * 1000 / (now - read_at_));
  }
  std::vector<api::Service> services;
  services.reserve(by_name.size());
  for (const auto& [name, used] : by_name) services.push_back({name, used});

  largest_ = largest_services(std::move(services));
  cpu_times_ = std::move(cpu_times);
  daemons_ = daemons;
  read_at_ = now;
  samples_since_ = 0;
}

}  // namespace tare::agent
