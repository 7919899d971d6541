#include "rebalancer/move_log.h"

#include <algorithm>

namespace ballast::rebalancer {
namespace {

constexpr int kMaxDoublings = 4;

}  // namespace

void Ledger::RecordEviction(Move move, Now now) { flights.push_back({std::move(move), now}); }

void Ledger::Withdraw(std::string_view pod_uid) {
  std::erase_if(flights,
                [&](const Flight& each) { return each.move.pod.placement->uid == pod_uid; });
}

void Ledger::Strike(const std::string& workload, Duration period, Instant now) {
  BackOff& back_off = back_offs[workload];
  back_off.until = std::max(back_off.until, now + period * (1 << back_off.strikes));
  back_off.strikes = std::min(back_off.strikes + 1, kMaxDoublings);
}

bool Ledger::IsBackedOff(std::string_view workload, Instant now) const {
  const auto found = back_offs.find(workload);
  return found != back_offs.end() && now < found->second.until;
}

void Ledger::Expire(const Options& options, Instant now) {
  const Duration kept = std::max(options.warm_up, 2 * options.metrics_lag);
  std::erase_if(flights,
                [&](const Flight& each) { return each.ended && now > *each.ended + kept; });
  // Strikes outlast the back-off, or the next failure would never count as a repeat.
  std::erase_if(back_offs, [&](const auto& entry) {
    return now > entry.second.until + 2 * options.failure_back_off;
  });
}

}  // namespace ballast::rebalancer
