#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "document/json.h"

/// Which pods a starting kubelet has room for. It takes them by precedence, and then oldest first.
namespace tare::k8s {

inline constexpr std::int64_t kCriticalPriority = 2'000'000'000;

/// Static pods come before the API server's. A critical pod preempts others, which is as good as coming first.
enum class Precedence : std::uint8_t { Static, Critical, Ordinary };

[[nodiscard]] Precedence precedence_of(const Json& pod);

/// What is left for the next pod, of each resource in some list.
class Room {
 public:
  using Amounts = std::vector<std::int64_t>;

  explicit Room(Amounts allocatable) : left_(std::move(allocatable)) {}

  /// The places in the list of the resources that are short for this pod. If there is any, the pod takes nothing.
  [[nodiscard]] std::vector<std::size_t> admit(const Amounts& requests);

 private:
  Amounts left_;
};

}  // namespace tare::k8s
