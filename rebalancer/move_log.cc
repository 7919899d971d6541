#include "rebalancer/move_log.h"

#include <algorithm>

namespace ballast::rebalancer {
namespace {

constexpr int kMaxDoublings = 4;

}  // namespace

void MoveLog::RecordEviction(Move move, Now now) { in_flight.push_back({std::move(move), now}); }

void MoveLog::Withdraw(std::string_view pod_uid) {
  std::erase_if(in_flight,
                [&](const InFlightMove& each) { return each.move.pod.placement->uid == pod_uid; });
}

void MoveLog::BackOff(const std::string& workload, Duration period, Instant now) {
  BackOffState& back_off = back_offs[workload];
  back_off.until = std::max(back_off.until, now + period * (1 << back_off.failures));
  back_off.failures = std::min(back_off.failures + 1, kMaxDoublings);
}

bool MoveLog::IsBackedOff(std::string_view workload, Instant now) const {
  const auto found = back_offs.find(workload);
  return found != back_offs.end() && now < found->second.until;
}

void MoveLog::Expire(const Options& options, Instant now) {
  const Duration kept = std::max(options.warm_up, 2 * options.metrics_lag);
  std::erase_if(in_flight,
                [&](const InFlightMove& each) { return each.ended && now > *each.ended + kept; });
  // The failure count outlasts the back-off, or the next failure would never count as a repeat.
  std::erase_if(back_offs, [&](const auto& entry) {
    return now > entry.second.until + 2 * options.failure_back_off;
  });
}

}  // namespace ballast::rebalancer
