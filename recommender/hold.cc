#include "recommender/hold.h"

#include <array>

#include "recommender/recommend.h"

namespace ballast::recommender {
namespace {

bool ShrinksOnStaleCache(const RecommenderInput& input, const Decision& decision) {
  return input.workload.stale && decision.replicas < decision.current;
}

constexpr auto kHolds = std::to_array<Hold>({
    {ShrinksOnStaleCache,
     {"StaleCache", "scaling down waits until the view of the cluster is current again"},
     {"PartialView", "the count does not fall on a partial view"},
     Departure::kStaleCache},
});

}  // namespace

const Hold* FindHold(const RecommenderInput& input, const Decision& decision) {
  for (const Hold& hold : kHolds) {
    if (hold.applies(input, decision)) return &hold;
  }
  return nullptr;
}

}  // namespace ballast::recommender
