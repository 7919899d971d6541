#include "recommender/limit.h"

#include <array>

namespace ballast::recommender {
namespace {

// The furthest count that one policy allows.
struct RateLimit {
  std::int64_t replicas = 0;
  std::optional<Instant> eases_at;
};

// The count at the start of the period that ends now, and when the oldest change in this direction
// drops out of that period.
RateLimit PeriodStart(int current, bool rising, Duration period, std::span<const ScaleEvent> events,
                      Instant now) {
  RateLimit start{current, std::nullopt};
  for (const ScaleEvent& event : events) {
    const bool same_direction = (event.change > 0) == rising;
    if (now - event.at >= period || !(event.certain || same_direction)) continue;
    start.replicas -= event.change;
    if (same_direction && !start.eases_at) start.eases_at = event.at + period;
  }
  return start;
}

std::int64_t CountAllowedBy(std::int64_t start, bool rising, const Policy& policy) {
  if (policy.type == Policy::Type::kPods)
    return rising ? start + policy.value : start - policy.value;
  const double share = policy.value / 100.0;
  const auto base = static_cast<double>(start);
  return SaturateReal<int>(rising ? std::ceil(base * (1 + share)) : base * (1 - share));
}

RateLimit RateLimitOfPolicies(int current, bool rising, const ScalingRules& rules,
                              std::span<const ScaleEvent> events, Instant now) {
  if (rules.select == ScalingRules::Select::kDisabled) return {current, std::nullopt};
  const bool take_highest = (rules.select == ScalingRules::Select::kMax) == rising;
  std::optional<std::int64_t> chosen;
  std::optional<Instant> eases_at;
  for (const Policy& policy : rules.policies) {
    const RateLimit start = PeriodStart(current, rising, policy.period, events, now);
    const std::int64_t replicas = CountAllowedBy(start.replicas, rising, policy);
    if (!chosen || (take_highest ? replicas > *chosen : replicas < *chosen)) chosen = replicas;
    if (start.eases_at) eases_at = std::min(*start.eases_at, eases_at.value_or(Instant::max()));
  }
  return {chosen.value_or(current), eases_at};
}

// Without `behavior` a count may double in each sync period, and fall at any rate.
RateLimit RateLimitWithoutBehavior(int current, bool rising, std::span<const ScaleEvent> events,
                                   const Rules& rules, Instant now) {
  if (!rising) return {0, std::nullopt};
  constexpr std::int64_t kMinCeiling = 4;
  RateLimit allowed = PeriodStart(current, rising, rules.sync_period, events, now);
  allowed.replicas = std::max(2 * std::min<std::int64_t>(allowed.replicas, current), kMinCeiling);
  return allowed;
}

}  // namespace

std::string_view NameOf(Limit limit) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"DesiredWithinRange", "ScaleUpLimit", "ScaleDownLimit",
                                       "TooManyReplicas", "TooFewReplicas"});
  return kNames.at(static_cast<std::size_t>(limit));
}

Limited ApplyLimits(int current, int wanted, Bounds bounds, const Sparse<Behavior>& behavior,
                    std::span<const ScaleEvent> events, const Rules& rules, Instant now) {
  if (wanted == current) return {wanted};
  const bool rising = wanted > current;
  const RateLimit allowed =
      behavior ? RateLimitOfPolicies(current, rising, rising ? behavior->up : behavior->down,
                                     events, now)
               : RateLimitWithoutBehavior(current, rising, events, rules, now);
  if (rising) {
    // Any percentage of zero is zero, so scaling up from zero is always allowed one pod.
    const int ceiling = std::max({Saturate<int>(allowed.replicas), current, 1});
    if (wanted <= std::min(ceiling, bounds.max)) return {wanted};
    return ceiling < bounds.max ? Limited{ceiling, Limit::kScaleUpRate, allowed.eases_at}
                                : Limited{bounds.max, Limit::kMaximum};
  }
  const int floor = std::min(Saturate<int>(allowed.replicas), current);
  if (wanted >= std::max(floor, bounds.min)) return {wanted};
  return floor > bounds.min ? Limited{floor, Limit::kScaleDownRate, allowed.eases_at}
                            : Limited{bounds.min, Limit::kMinimum};
}

Duration MaxPolicyPeriod(const Sparse<Behavior>& behavior, bool rising, const Rules& rules) {
  if (!behavior) return rising ? rules.sync_period : Duration{};
  Duration longest{};
  for (const Policy& policy : (rising ? behavior->up : behavior->down).policies) {
    longest = std::max<Duration>(longest, policy.period);
  }
  return longest;
}

}  // namespace ballast::recommender
