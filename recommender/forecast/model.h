#pragma once

#include <array>

#include "recommender/forecast/demand_log.h"

namespace ballast::recommender {

// Simple estimates of the peak demand of the minutes ahead. The model learns how to weigh them; a
// trend is a weight above one on the latest demand and one below zero on a mean.
enum Feature : std::uint8_t {
  kLatest,
  kRecentPeak,
  kQuarterMean,
  kHourMean,
  kHourlyRise,  // The present level, plus what usually followed at this minute of the hour.
  kDailyRise,
  kHighDailyRise,  // The same from the steepest days, such as working days.
  kWeeklyRise,
  kFeatureCount,
};
using Features = std::array<double, kFeatureCount>;

// As of the log's newest minute, which is known.
[[nodiscard]] Features ComputeFeatures(const DemandLog& log, std::chrono::minutes horizon);

// One prediction, kept until its minutes have passed.
struct Prediction {
  Features features{};
  double peak = 0;
  double provision = 0;  // The demand to have pods for.
  double scale = 1;      // Errors are shares of this, so that busy and quiet hours count alike.
};

// The demand that there were pods for when a prediction was made, given the scale-down window.
struct ProvisionedDemand {
  double reactive = 0;
  double forecast = 0;
};

// A least-squares fit over the features with slow exponential decay, and statistics of its
// accuracy. The members are mostly running means, so the saved state is small.
struct ForecastModel {
  [[nodiscard]] Prediction Predict(const Features& features) const;

  void Learn(const Prediction& prediction, const ProvisionedDemand& provisioned, double actual);

  double training_samples = 0;
  std::array<Features, kFeatureCount> feature_products{};
  Features outcome_products{};
  double error = 0;  // Absolute, as a share of demand, over about an hour.

  // The demand provided for with the forecast and without, and what each would have missed. The
  // baseline is the reactive count raised evenly to the same cost, which is what a lower target
  // does.
  double cost = 0;
  double reactive_cost = 0;
  double shortfall = 0;
  double baseline_shortfall = 0;
  bool beats_baseline = true;

  // Grows while the forecast causes more writes than its allowance. Past kWriteCredit, the excess
  // is the share by which a prediction must top recent demand to be acted on.
  static constexpr double kWriteCredit = 0.3;
  double write_debt = kWriteCredit;
  ProvisionedDemand written;  // As of the last simulated scale write. Not saved.
};

}  // namespace ballast::recommender
