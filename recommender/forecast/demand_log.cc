#include "recommender/forecast/demand_log.h"

#include <algorithm>

namespace ballast::recommender {

void DemandLog::Record(Minute minute, double demand) {
  newest_ = std::max(newest_, minute - kSpan);
  while (newest_ < minute) peaks_[SlotOf(++newest_)] = kUnknown;
  float& peak = peaks_[SlotOf(minute)];
  peak = std::max(peak, static_cast<float>(demand));
}

std::optional<double> DemandLog::Peak(Minute first, Minute last) const {
  double peak = kUnknown;
  for (Minute minute = first; minute <= last; ++minute) {
    peak = std::max(peak, At(minute).value_or(kUnknown));
  }
  return peak < 0 ? std::nullopt : std::optional(peak);
}

std::optional<double> DemandLog::Mean(Minute first, Minute last) const {
  double total = 0;
  int known = 0;
  for (Minute minute = first; minute <= last; ++minute) {
    const std::optional<double> demand = At(minute);
    total += demand.value_or(0);
    known += demand ? 1 : 0;
  }
  return known > 0 ? std::optional(total / known) : std::nullopt;
}

}  // namespace ballast::recommender
