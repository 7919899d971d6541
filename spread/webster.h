#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

namespace ballast::spread {

inline constexpr int kUnlimited = std::numeric_limits<int>::max();

// One recipient's weight, limit and result.
struct Allocation {
  std::int64_t weight = 1;  // With a weight of zero it gets nothing.
  int replicas = 0;
  int limit = kUnlimited;
  int held = 0;  // What it had before. It wins ties up to this, so that a tie moves nothing.
};

// Adds `replicas` by Webster's method: each to the largest weight / (2 * replicas + 1). Remaining
// ties go to the one with fewer, then to the earlier one. Returns the replicas that the limits left
// over. The time taken does not grow with `replicas`.
int Apportion(int replicas, std::span<Allocation> allocations);

// Whether the object with this UID breaks ties by descending name. Half of all objects do, so that
// odd replicas do not all pile up on the first name.
[[nodiscard]] bool ReversesTies(std::string_view uid);

}  // namespace ballast::spread
