#pragma once

#include <chrono>
#include <optional>
#include <vector>

namespace ballast::recommender {

using Minute = std::chrono::sys_time<std::chrono::minutes>;

// The highest demand in each minute of the past week. A minute without a reading is unknown, which
// is not zero.
class DemandLog {
 public:
  // A week, and enough more to see what led up to this minute a week ago.
  static constexpr std::chrono::minutes kSpan = std::chrono::weeks{1} + std::chrono::hours{1};

  // `minute` is not before `newest()`, and `demand` is not negative.
  void Record(Minute minute, double demand);

  [[nodiscard]] Minute newest() const { return newest_; }

  [[nodiscard]] std::optional<double> At(Minute minute) const {
    if (minute > newest_ || newest_ - minute >= kSpan) return std::nullopt;
    const float peak = peaks_[SlotOf(minute)];
    return peak < 0 ? std::nullopt : std::optional<double>(peak);
  }

  // Over the known minutes from `first` to `last`, both included. Nothing if there is none.
  [[nodiscard]] std::optional<double> Peak(Minute first, Minute last) const;
  [[nodiscard]] std::optional<double> Mean(Minute first, Minute last) const;

 private:
  static constexpr float kUnknown = -1;

  static std::size_t SlotOf(Minute minute) {
    return static_cast<std::size_t>((minute.time_since_epoch() % kSpan + kSpan).count()) %
           kSpan.count();
  }

  std::vector<float> peaks_ = std::vector<float>(kSpan.count(), kUnknown);
  Minute newest_{};
};

}  // namespace ballast::recommender
