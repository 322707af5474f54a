#include "sizing/resources.h"

#include <algorithm>

#include "k8s/objects/node.h"
#include "sizing/settle.h"

namespace tare::sizing {
namespace {

using document::at;
using reservation::kBillion;

constexpr std::int64_t kMegabyte = 1'000'000;

Resources side_of(const Json& resources, std::string_view side) {
  return k8s::read_resource_list(at(resources, {side}));
}

std::int64_t whole_megabytes(Wide bytes, Wide divisor) {
  const Wide unit = divisor * kMegabyte;
  return static_cast<std::int64_t>((bytes + unit - 1) / unit) * kMegabyte;
}

std::string spell(Resource resource, std::int64_t amount) {
  return resource == Resource::Cpu ? reservation::format_amount(resource, amount)
                                   : reservation::canonical({Wide{amount} * kBillion});
}

// Null if the container has no limit.
Json limit_in_ratio(Resource resource, std::int64_t request, const Machines& machines, const Json& current) {
  const std::int64_t limit = side_of(current, "limits").of(resource);
  const std::int64_t was = effective_requests(current).of(resource);
  if (limit == 0) return nullptr;
  if (limit == was) return spell(resource, request);
  if (limit >= request && (was == 0 || is_negligible(was, request)))
    return at(current, {"limits", names_of(resource).kubelet});
  const std::int64_t capacity = resource == Resource::Cpu ? machines.cpu.value : machines.memory.value;
  const auto scaled = static_cast<std::int64_t>(std::min<Wide>(was > 0 ? Wide{limit} * request / was : 0, capacity));
  return spell(resource, std::max(resource == Resource::Cpu ? scaled : whole_megabytes(scaled, 1), request));
}

}  // namespace

Resources effective_requests(const Json& resources) {
  Resources requests = side_of(resources, "requests");
  const Resources limits = side_of(resources, "limits");
  for (const Resource resource : kResources) {
    if (!requests[resource]) requests[resource] = limits[resource];
  }
  return requests;
}

Resources limits_of(const Json& resources) { return side_of(resources, "limits"); }

bool has_same_amounts(const Json& a, const Json& b) {
  return effective_requests(a) == effective_requests(b) && limits_of(a) == limits_of(b);
}

Json with_amounts(Json resources, const Json& amounts) {
  for (const char* side : {"requests", "limits"}) {
    for (const auto& [name, amount] : document::labels_at(amounts, {side})) resources[side][name] = amount;
  }
  return resources;
}

Resources share_of(const RoleGroup& group, const Machines& machines, Ratio ratio, std::int64_t pods) {
  Resources requests;
  for (const Share& share : group.shares) {
    if (!share.is_shared) continue;
    requests[share.resource] =
        share.resource == Resource::Cpu
            ? ratio.of(machines.cpu.value) / pods
            : whole_megabytes(Wide{machines.memory.value} * ratio.billionths, Wide{kBillion} * pods);
  }
  return requests;
}

Json plan_share(const RoleGroup& group, const Machines& machines, const Resources& requests,
                const std::optional<Workload>& workload) {
  Json planned = Json::object();
  for (const Share& share : group.shares) {
    if (!share.is_shared) continue;
    const Resource resource = share.resource;
    const std::int64_t request = requests.of(resource);
    planned["requests"][names_of(resource).kubelet] = spell(resource, request);
    // With no workload to read, there is no ratio to keep.
    const Limit rule =
        share.limit.value_or(!workload && resource == Resource::Cpu ? Limit::NodeShare : Limit::KeepRatio);
    Json limit;
    if (rule == Limit::Request) limit = spell(resource, request);
    if (rule == Limit::NodeShare)
      limit = spell(resource, share_of(group, machines, group.resource_ratio, 1).of(resource));
    if (rule == Limit::KeepRatio && workload)
      limit = limit_in_ratio(resource, request, machines, at(workload->fields, {"resources"}));
    if (!limit.is_null()) planned["limits"][names_of(resource).kubelet] = std::move(limit);
  }
  return planned;
}

Json fill_defaults(const Json& defaults, const Json& current) {
  const Resources requests = effective_requests(current);
  const Resources limits = side_of(defaults, "limits");
  Json planned = Json::object();
  for (const Resource resource : kResources) {
    const std::string_view name = names_of(resource).kubelet;
    // A limit alone sets the request too, and a limit below the request would be refused.
    for (const auto& [side, may_fill] :
         {std::pair{"requests", !requests[resource]}, {"limits", limits.of(resource) >= requests.of(resource)}}) {
      const Json& own = at(current, {side, name});
      if (at(defaults, {side, name}).is_null() || (own.is_null() && !may_fill)) continue;
      planned[side][name] = own.is_null() ? at(defaults, {side, name}) : own;
    }
  }
  return planned;
}

Json merged_resources(const RoleGroup& group, const Json& current, const Json& planned) {
  Json merged = current.is_object() ? current : Json::object();
  bool is_close = true;
  for (const char* side : {"requests", "limits"}) {
    const Resources have = side_of(current, side);
    const Resources want = side_of(planned, side);
    for (const Resource resource : kResources) {
      if (!want[resource]) continue;
      merged[side][names_of(resource).kubelet] = at(planned, {side, names_of(resource).kubelet});
      is_close = is_close && have[resource] && is_negligible(have.of(resource), want.of(resource));
    }
  }
  for (const Share& share : group.shares) {
    if (group.method != Method::NodeShare || !share.is_shared) continue;
    const std::string name(names_of(share.resource).kubelet);
    // A pod is Guaranteed only if its request and its limit are exactly equal.
    if (share.limit == Limit::Request &&
        effective_requests(current)[share.resource] != side_of(current, "limits")[share.resource])
      is_close = false;
    if (share.limit != Limit::None || at(merged, {"limits", name}).is_null()) continue;
    merged["limits"].erase(name);
    if (merged["limits"].empty()) merged.erase("limits");
    is_close = false;
  }
  return is_close ? current : merged;
}

}  // namespace tare::sizing
