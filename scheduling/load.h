#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace ballast::scheduling {

enum class Resource : std::uint8_t { kCpu, kMemory };
inline constexpr std::array kResources = {Resource::kCpu, Resource::kMemory};

// An amount of each measured resource, in the units of Milli. Real, so that no sum can wrap.
struct Load {
  double cpu = 0;
  double memory = 0;

  double& operator[](Resource resource) { return resource == Resource::kCpu ? cpu : memory; }
  double operator[](Resource resource) const { return resource == Resource::kCpu ? cpu : memory; }
  Load operator+(Load other) const { return {cpu + other.cpu, memory + other.memory}; }
  // Stops at zero.
  Load operator-(Load other) const {
    return {std::max(cpu - other.cpu, 0.0), std::max(memory - other.memory, 0.0)};
  }
  Load operator/(double divisor) const { return {cpu / divisor, memory / divisor}; }
  Load& operator+=(Load other) { return *this = *this + other; }
  bool operator==(const Load&) const = default;

  [[nodiscard]] bool Within(Load limit) const { return cpu <= limit.cpu && memory <= limit.memory; }
  // The largest part of `whole` that any resource takes. One that `whole` lacks is left out.
  [[nodiscard]] double ShareOf(Load whole) const {
    return std::max(whole.cpu > 0 ? cpu / whole.cpu : 0,
                    whole.memory > 0 ? memory / whole.memory : 0);
  }
};

[[nodiscard]] inline Load Min(Load a, Load b) {
  return {std::min(a.cpu, b.cpu), std::min(a.memory, b.memory)};
}
[[nodiscard]] inline Load Max(Load a, Load b) {
  return {std::max(a.cpu, b.cpu), std::max(a.memory, b.memory)};
}

}  // namespace ballast::scheduling
