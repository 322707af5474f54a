#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tare {

/// Holds the product of any two amounts.
__extension__ using Wide = __int128;

/// A whole number of one unit. Different units do not mix.
template <typename Unit>
struct Amount {
  std::int64_t value = 0;

  friend constexpr auto operator<=>(Amount, Amount) = default;
  friend constexpr Amount operator+(Amount a, Amount b) { return {a.value + b.value}; }
  friend constexpr Amount operator-(Amount a, Amount b) { return {a.value - b.value}; }
  constexpr Amount& operator+=(Amount other) { return *this = *this + other; }
};

using Millicores = Amount<struct MillicoreUnit>;
using Bytes = Amount<struct ByteUnit>;
using Pids = Amount<struct PidUnit>;

inline constexpr std::int64_t kKi = 1024;
inline constexpr std::int64_t kMi = 1024 * kKi;
inline constexpr std::int64_t kGi = 1024 * kMi;

enum class Resource : std::uint8_t { Cpu, Memory, Pid, Storage };
inline constexpr std::array kResources{Resource::Cpu, Resource::Memory, Resource::Pid, Resource::Storage};

/// What each audience calls a resource.
struct ResourceNames {
  std::string_view policy;   ///< a policy's rule
  std::string_view kubelet;  ///< a key of kubeReserved
  std::string_view signal;   ///< the eviction signal that lowers allocatable
  std::string_view json;
  std::string_view metric;
};

[[nodiscard]] constexpr ResourceNames names_of(Resource resource) {
  constexpr std::array<ResourceNames, 4> kNames{{
      {"cpu", "cpu", "", "cpuMillis", "cpu_cores"},
      {"memory", "memory", "memory.available", "memoryBytes", "memory_bytes"},
      {"pids", "pid", "pid.available", "pids", "pids"},
      {"storage", "ephemeral-storage", "nodefs.available", "storageBytes", "storage_bytes"},
  }};
  return kNames[static_cast<std::size_t>(resource)];
}

/// An amount of each resource, or unknown. Code that treats all alike indexes it; code about one takes its type.
class Resources {
 public:
  [[nodiscard]] std::optional<std::int64_t>& operator[](Resource r) { return amounts_[static_cast<std::size_t>(r)]; }
  [[nodiscard]] const std::optional<std::int64_t>& operator[](Resource r) const {
    return amounts_[static_cast<std::size_t>(r)];
  }

  /// Zero when unknown.
  [[nodiscard]] std::int64_t of(Resource resource) const { return (*this)[resource].value_or(0); }
  [[nodiscard]] Millicores cpu() const { return {of(Resource::Cpu)}; }
  [[nodiscard]] Bytes memory() const { return {of(Resource::Memory)}; }
  [[nodiscard]] Pids pids() const { return {of(Resource::Pid)}; }

  bool operator==(const Resources&) const = default;

 private:
  std::array<std::optional<std::int64_t>, 4> amounts_;
};

}  // namespace tare
