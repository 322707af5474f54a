#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "document/enum_names.h"
#include "document/json.h"
#include "k8s/objects/time.h"
#include "reservation/quantity.h"
#include "sizing/finding.h"

/// A WorkloadSizing with its product and its layers of defaults folded in.
namespace tare::sizing {

inline constexpr const char* kComponentLabel = "app.kubernetes.io/component";

/// An exact decimal.
struct Ratio {
  std::int64_t billionths = 0;

  /// Rounded down.
  [[nodiscard]] std::int64_t of(std::int64_t amount) const {
    return static_cast<std::int64_t>(Wide{amount} * billionths / reservation::kBillion);
  }
};

struct Machines {
  std::int64_t count = 0;
  Millicores cpu;
  Bytes memory;

  bool operator==(const Machines&) const = default;
};

struct PoolSpec {
  std::string name;
  Json node_selector;  ///< null leaves the workload's own, and so do null tolerations
  Json tolerations;
  std::optional<Machines> machines;  ///< declared, instead of counted
};

struct TargetRef {
  std::string kind;
  std::string name;
  std::string container;
};

BOOST_DEFINE_ENUM_CLASS(Method, NodeShare, Follow, Fixed)

/// How a limit follows a share's request.
BOOST_DEFINE_ENUM_CLASS(Limit, KeepRatio, Keep, Request, NodeShare, None)

struct Share {
  Resource resource = Resource::Cpu;
  bool is_shared = true;
  std::optional<Limit> limit;
};

struct Follow {
  std::string role;
  Ratio min;
  Ratio max;
};

/// One workload to size: a role group, with everything that it inherits.
struct RoleGroup {
  std::string role;
  std::string name;
  Method method = Method::Fixed;
  Follow follow;
  PoolSpec pool;
  TargetRef target;
  bool optional = false;     ///< a missing target is no fault
  bool shares_role = false;  ///< its role has other groups
  std::string component;     ///< its pods' app.kubernetes.io/component
  std::string values_path;   ///< where a Helm chart keeps it, such as "gateway.lb"
  std::string values_replicas_key;

  std::int64_t pods_per_node = 2;
  Ratio resource_ratio{reservation::kBillion / 10 * 6};
  std::array<Share, 2> shares{{{Resource::Cpu}, {Resource::Memory}}};
  std::optional<std::int64_t> max_replicas;
  std::optional<std::int64_t> replicas;  ///< of a Fixed role; absent leaves the workload's own
  Json resources;
  Json default_resources;  ///< the product's, for a group that has no `resources`
  std::string topology_key = "kubernetes.io/hostname";
  bool allow_restart = true;
  bool allow_scale_down = true;
  bool in_place = false;
  bool shrink_to_fit = false;
  Json product_affinity;  ///< each null where that layer says nothing
  Json role_affinity;
  Json group_affinity;

  [[nodiscard]] bool sets_affinity() const { return !role_affinity.is_null() || !group_affinity.is_null(); }
  [[nodiscard]] std::string id() const { return role + "/" + name; }
  [[nodiscard]] Finding finding(Reason reason, const std::string& text) const {
    return {reason, "role " + role + ", group " + name + ": " + text};
  }
};

struct Stabilization {
  Seconds up{5 * 60};
  Seconds down{30 * 60};
};

struct Spec {
  bool applies = false;
  Stabilization stabilization;
  Seconds forecast_horizon{30 * 24 * 3600};
  std::vector<RoleGroup> groups;  ///< those that follow another come last
};

}  // namespace tare::sizing
