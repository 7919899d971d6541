#include "spread/group_selection.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace ballast::spread {
namespace {

// More than any member's score, so that scores only separate groups with equal room.
constexpr std::int64_t kPointsForRoom = 1000;

Candidate SumCandidates(std::span<const Candidate> groups, std::span<const std::size_t> chosen) {
  Candidate sum;
  for (const std::size_t index : chosen) {
    sum.score += groups[index].score;
    sum.available += groups[index].available;
  }
  return sum;
}

// Takes the first `count` of `order`, then swaps them for larger ones, worst first, until `needed`
// fits.
std::vector<std::size_t> SwapForCapacity(std::span<const Candidate> groups,
                                         std::vector<std::size_t> order, std::ptrdiff_t count,
                                         std::int64_t needed) {
  const auto available = [&](std::size_t index) { return groups[index].available; };
  std::int64_t sum = SumCandidates(groups, std::span(order).first(count)).available;
  for (auto pick = count - 1; pick >= 0 && sum < needed && count < std::ssize(order); --pick) {
    const auto largest =
        std::ranges::max_element(order.begin() + count, order.end(), {}, available);
    if (available(*largest) <= available(order[pick])) continue;
    sum += available(*largest) - available(order[pick]);
    std::swap(*largest, order[pick]);
  }
  order.resize(count);
  return order;
}

}  // namespace

std::int64_t DividedGroupScore(std::span<const Candidate> members, int replicas, int min_groups) {
  const std::int64_t parts = std::max(min_groups, 1);
  const std::int64_t part = (replicas + parts - 1) / parts;
  Candidate sum;
  std::int64_t counted = 0;
  for (const Candidate& member : members) {
    sum = {sum.score + member.score, sum.available + member.available};
    if (++counted >= parts && sum.available >= part) break;
  }
  return counted == 0 ? 0 : kPointsForRoom * std::min(sum.available, part) + sum.score / counted;
}

std::int64_t DuplicatedGroupScore(std::span<const Candidate> members, int replicas) {
  std::int64_t scores = 0;
  std::int64_t fitting = 0;
  for (const Candidate& member : members) {
    if (member.available < replicas) continue;
    scores += member.score;
    ++fitting;
  }
  return fitting == 0 ? 0 : kPointsForRoom * fitting + scores / fitting;
}

std::vector<std::size_t> SelectGroups(std::span<const Candidate> groups, int min_groups,
                                      int max_groups, std::int64_t needed) {
  std::vector<std::size_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t index) { return std::pair(-groups[index].score, index); });
  std::ptrdiff_t count = 0;
  std::int64_t available = 0;
  while (count < std::min<std::ptrdiff_t>(max_groups, std::ssize(order)) &&
         (count < min_groups || available < needed)) {
    available += groups[order[count++]].available;
  }
  std::vector<std::size_t> best = SwapForCapacity(groups, order, count, needed);
  if (available >= needed || SumCandidates(groups, best).available < needed) return best;
  // Swapping gives up the top group last. Leaving out the first few may give a higher total score.
  while (std::ssize(order) > count) {
    order.erase(order.begin());
    std::vector<std::size_t> other = SwapForCapacity(groups, order, count, needed);
    const Candidate best_sum = SumCandidates(groups, best);
    const Candidate other_sum = SumCandidates(groups, other);
    if (other_sum.available >= needed && std::tie(other_sum.score, other_sum.available) >
                                             std::tie(best_sum.score, best_sum.available)) {
      best = std::move(other);
    }
  }
  return best;
}

}  // namespace ballast::spread
