#include "recommender/fallback.h"

namespace ballast::recommender {

void ApplyFallback(Decision& decision, const AutoscalerSpec& spec, const History& history,
                   Instant now) {
  const Fallback& fallback = *spec.fallback;
  bool any_unread = false;
  for (std::size_t i = 0; i < decision.metrics.size(); ++i) {
    // A wait in our own queue neither begins a fallback nor ends one.
    any_unread |= decision.IsQueued(i) || decision.IsFailing(i);
    if (!decision.IsFailing(i)) continue;
    const Instant since =
        i < history.failing_since.size() ? history.failing_since[i].value_or(now) : now;
    decision.fallback_active |= now - since >= fallback.after;
    if (now - since < fallback.after) decision.RecheckBy(since + fallback.after);
  }
  if (const auto latest = history.fallback_failure_at) {
    decision.fallback_active |=
        any_unread || decision.metrics.empty() || now - *latest < fallback.after;
  }
  const int minimum = std::min(fallback.replicas, decision.scheduled.bounds.max);
  decision.raised_by_fallback = decision.fallback_active &&
                                decision.verdict != Decision::Verdict::kDisabled &&
                                decision.replicas < minimum;
  if (decision.raised_by_fallback) decision.replicas = minimum;
}

void RecordFailures(History& history, const AutoscalerSpec& spec, const Decision& decision,
                    Instant now) {
  if (!decision.fallback_active) history.fallback_failure_at.reset();
  if (!spec.fallback) return history.failing_since.clear();
  history.failing_since.resize(spec.metrics.size());
  for (std::size_t i = 0; i < decision.metrics.size(); ++i) {
    if (decision.IsQueued(i)) continue;
    std::optional<Instant>& since = history.failing_since[i];
    since = decision.IsFailing(i) ? std::optional(since.value_or(now)) : std::nullopt;
    if (since && decision.fallback_active) history.fallback_failure_at = now;
  }
}

}  // namespace ballast::recommender
