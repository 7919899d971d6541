#pragma once

#include <span>

#include "recommender/bounds.h"
#include "recommender/history.h"
#include "recommender/inputs.h"

namespace ballast::recommender {

enum class Limit : std::uint8_t { kNone, kScaleUpRate, kScaleDownRate, kMaximum, kMinimum };

// The reason that a ScalingLimited condition gives for it.
[[nodiscard]] std::string_view NameOf(Limit limit);

struct Limited {
  int replicas = 0;
  Limit limit = Limit::kNone;
  std::optional<Instant> until;  // When a rate limit next eases, if past events tighten it.
};

// Limits the change from `current`, which is inside the bounds, to `wanted`.
[[nodiscard]] Limited ApplyLimits(int current, int wanted, Bounds bounds,
                                  const Sparse<Behavior>& behavior,
                                  std::span<const ScaleEvent> events, const Rules& rules,
                                  Instant now);

// How long a scale event can still limit a later change in the given direction.
[[nodiscard]] Duration MaxPolicyPeriod(const Sparse<Behavior>& behavior, bool rising,
                                       const Rules& rules);

}  // namespace ballast::recommender
