#include "spread/webster.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <vector>

namespace ballast::spread {
namespace {

// An allocation's count once it has every replica whose quotient is over `cutoff`.
int ReplicasOver(const Allocation& allocation, double cutoff) {
  if (allocation.weight <= 0 || allocation.replicas >= allocation.limit) return allocation.replicas;
  const double replicas = std::ceil((static_cast<double>(allocation.weight) / cutoff - 1) / 2);
  return static_cast<int>(std::clamp<double>(replicas, allocation.replicas, allocation.limit));
}

// Assigns at once the replicas that no tie can affect, by a binary search on the quotient. Returns
// how many.
int ApportionInBulk(int replicas, std::span<Allocation> allocations) {
  double low = 1e-11;  // Under any quotient.
  double high = 1e20;  // Over any.
  for (int round = 0; round < 48; ++round) {
    const double cutoff = std::sqrt(low * high);
    std::int64_t added = 0;
    for (const Allocation& allocation : allocations)
      added += ReplicasOver(allocation, cutoff) - allocation.replicas;
    (added > replicas ? low : high) = cutoff;
  }
  // A little higher, so that rounding cannot settle a tie here.
  const double cutoff = high * (1 + 1e-12);
  int added = 0;
  for (Allocation& allocation : allocations) {
    const int certain = ReplicasOver(allocation, cutoff);
    added += certain - allocation.replicas;
    allocation.replicas = certain;
  }
  return added;
}

}  // namespace

int Apportion(int replicas, std::span<Allocation> allocations) {
  if (replicas > std::ssize(allocations)) replicas -= ApportionInBulk(replicas, allocations);
  std::priority_queue<std::tuple<double, bool, int, std::ptrdiff_t>> queue;
  const auto enqueue = [&](std::ptrdiff_t index) {
    const Allocation& allocation = allocations[index];
    if (allocation.weight <= 0 || allocation.replicas >= allocation.limit) return;
    queue.emplace(static_cast<double>(allocation.weight) / (2.0 * allocation.replicas + 1),
                  allocation.replicas < allocation.held, -allocation.replicas, -index);
  };
  for (std::ptrdiff_t index = 0; index < std::ssize(allocations); ++index) enqueue(index);
  for (; replicas > 0 && !queue.empty(); --replicas) {
    const std::ptrdiff_t winner = -std::get<3>(queue.top());
    queue.pop();
    ++allocations[winner].replicas;
    enqueue(winner);
  }
  return replicas;
}

bool ReversesTies(std::string_view uid) {
  std::uint32_t hash = 2166136261;  // FNV-1a.
  for (const char c : uid) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  return !uid.empty() && hash % 2 == 1;
}

}  // namespace ballast::spread
