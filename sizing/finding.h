#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

namespace tare::sizing {

enum class Reason {
  InvalidSpec,
  Reverted,
  ClaimedByOlder,
  TargetMissing,
  ContainerMissing,
  AutoscalerMissing,
  ApiError,
  NoNodes,
  DoesNotFit,
  MaxReplicasRequired,
  RestartNotAllowed,
  ScaleDownNotAllowed,
  PodsWouldNotFit,
  HasAutoscaler,
  BelowMeasuredUse,
  AwaitingMeasurement,
  OwnerCannotExpress,
  PoolChanging,
  PoolDraining,
  AffinityOverridden,
  AntiAffinityUnsatisfiable,
  MixedNodeSizes,
  Capped,
  NothingToFollow,
  Sized,
};

[[nodiscard]] constexpr std::string_view name_of(Reason reason) {
  constexpr std::array kNames{"InvalidSpec",
                              "Reverted",
                              "ClaimedByOlder",
                              "TargetMissing",
                              "ContainerMissing",
                              "AutoscalerMissing",
                              "ApiError",
                              "NoNodes",
                              "DoesNotFit",
                              "MaxReplicasRequired",
                              "RestartNotAllowed",
                              "ScaleDownNotAllowed",
                              "PodsWouldNotFit",
                              "HasAutoscaler",
                              "BelowMeasuredUse",
                              "AwaitingMeasurement",
                              "OwnerCannotExpress",
                              "PoolChanging",
                              "PoolDraining",
                              "AffinityOverridden",
                              "AntiAffinityUnsatisfiable",
                              "MixedNodeSizes",
                              "Capped",
                              "NothingToFollow",
                              "Sized"};
  static_assert(kNames.size() == static_cast<std::size_t>(Reason::Sized) + 1);
  return kNames.at(static_cast<std::size_t>(reason));
}

/// Something that a person should know.
struct Finding {
  Finding() = default;
  Finding(Reason why, std::string text) : reason(name_of(why)), message(std::move(text)) {}

  [[nodiscard]] bool is(Reason other) const { return reason == name_of(other); }

  std::string reason;  ///< as a condition or an Event spells it
  std::string message;
};

}  // namespace tare::sizing
