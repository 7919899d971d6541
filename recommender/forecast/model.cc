#include "recommender/forecast/model.h"

#include <algorithm>
#include <cmath>

namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::minutes kLevelSpan = 1min;
constexpr int kHoursCompared = 12;
constexpr int kDaysCompared = 7;

// In training samples, of which there is one a minute.
constexpr double kLongMemory = 3 * 24 * 60;
constexpr double kErrorMemory = 60;

// The target's headroom covers ordinary error. Providing for a little less than the prediction
// keeps the forecast from acting as a lower target while demand is level.
constexpr double kProvidedShare = 0.97;

// A rise that only some days had is provided for as far as it stands out from this many errors.
constexpr double kErrorsOfNoise = 4;

// Unserved load costs more than an idle pod.
constexpr double kUnderPredictionWeight = 1.5;

// The peaks that the current level would reach if it changed as it did whole periods ago.
class SeasonalPeaks {
 public:
  SeasonalPeaks(const DemandLog& log, std::chrono::minutes horizon, std::chrono::minutes period,
                int periods) {
    const double level = *log.Mean(log.newest() - kLevelSpan, log.newest());
    for (int back = 1; back <= periods; ++back) {
      const Minute then = log.newest() - back * period;
      const std::optional<double> before = log.Mean(then - kLevelSpan, then);
      const std::optional<double> after = log.Peak(then + 1min, then + horizon);
      if (!before || !after) continue;
      // A rise shrinks with the level. It does not grow with it, or a tiny level back then would
      // multiply it without end.
      const double share = level < *before ? level / *before : 1;
      peaks_.push_back(std::max(level + (*after - *before) * share, 0.0));
    }
    std::ranges::sort(peaks_);
  }

  [[nodiscard]] double QuantileOr(double share, double otherwise) const {
    if (peaks_.empty()) return otherwise;
    const double rank = share * static_cast<double>(peaks_.size() - 1);
    const auto below = static_cast<std::size_t>(rank);
    return std::lerp(peaks_[below], peaks_[std::min(below + 1, peaks_.size() - 1)],
                     rank - std::floor(rank));
  }

 private:
  std::vector<double> peaks_;
};

// Ridge regression, pulled toward fixed prior weights as the error grows. The matrix is positive
// definite, so elimination needs no pivoting.
Features WeightsOf(const ForecastModel& model) {
  Features weights{};
  weights[kRecentPeak] = 0.3;
  weights[kDailyRise] = 0.5;
  weights[kWeeklyRise] = 0.2;
  const double ridge = 0.2 * (model.error * model.error + 1e-4);
  std::array<Features, kFeatureCount> matrix = model.feature_products;
  for (int i = 0; i < kFeatureCount; ++i) {
    matrix[i][i] += ridge;
    weights[i] = model.outcome_products[i] + ridge * weights[i];
  }
  for (int pivot = 0; pivot < kFeatureCount; ++pivot) {
    for (int row = 0; row < kFeatureCount; ++row) {
      if (row == pivot) continue;
      const double factor = matrix[row][pivot] / matrix[pivot][pivot];
      for (int i = pivot; i < kFeatureCount; ++i) matrix[row][i] -= factor * matrix[pivot][i];
      weights[row] -= factor * weights[pivot];
    }
  }
  for (int i = 0; i < kFeatureCount; ++i) weights[i] /= matrix[i][i];
  return weights;
}

// A plain mean until there are `memory` values, and an exponential one from then on.
void UpdateMean(double& mean, double value, double count, double memory) {
  mean += (value - mean) / std::min(count, memory);
}

void Fit(ForecastModel& model, const Prediction& prediction, double actual) {
  // One outage or flood must not rewrite the weights, so a miss far beyond the usual counts less.
  const double miss = std::abs(actual - prediction.peak) / prediction.scale;
  const double usual_limit = 5 * (model.error + 0.01);
  const double weight = (actual > prediction.peak ? kUnderPredictionWeight : 1) * usual_limit /
                        std::max(miss, usual_limit) / (prediction.scale * prediction.scale);
  // The first samples weigh less, so the prior weights dominate at first.
  const double count = model.training_samples + kErrorMemory;
  for (int i = 0; i < kFeatureCount; ++i) {
    const double weighted = weight * prediction.features[i];
    UpdateMean(model.outcome_products[i], weighted * actual, count, kLongMemory);
    for (int j = 0; j < kFeatureCount; ++j) {
      UpdateMean(model.feature_products[i][j], weighted * prediction.features[j], count,
                 kLongMemory);
    }
  }
  UpdateMean(model.error, std::min(miss, 1.0), model.training_samples, kErrorMemory);
}

void Score(ForecastModel& model, const ProvisionedDemand& provisioned, double actual) {
  constexpr double kHeadroom = 1.1;  // Pods absorb a little more than their target.
  const auto update_mean = [&](double& mean, double value) {
    UpdateMean(mean, value, model.training_samples, kLongMemory);
  };
  const double reactive = provisioned.reactive;
  const double together = std::max(provisioned.forecast, reactive);
  update_mean(model.cost, together);
  update_mean(model.reactive_cost, reactive);
  const double baseline =
      reactive * (model.reactive_cost > 0 ? model.cost / model.reactive_cost : 1);
  update_mean(model.shortfall, std::max(actual - kHeadroom * together, 0.0));
  update_mean(model.baseline_shortfall, std::max(actual - kHeadroom * baseline, 0.0));
  // Hysteresis: resuming needs a wider margin than continuing, so that the state does not flap.
  const double margin = model.beats_baseline ? 1.08 : 1.12;
  model.beats_baseline = model.baseline_shortfall >= margin * model.shortfall;
}

// An uncertain rise costs two writes where there was one: ahead of the load, and to correct it.
void CountWrites(ForecastModel& model, const ProvisionedDemand& provisioned) {
  constexpr double kTolerance = 0.1;
  constexpr double kAllowedWrites = 1.3;  // For each that a reactive autoscaler makes.
  constexpr double kDebtPerWrite = 0.02;
  const auto writes = [](double& written, double wanted) {
    if (std::abs(wanted - written) <= kTolerance * written) return 0;
    written = wanted;
    return 1;
  };
  const double excess =
      writes(model.written.forecast, std::max(provisioned.forecast, provisioned.reactive)) -
      kAllowedWrites * writes(model.written.reactive, provisioned.reactive);
  model.write_debt =
      std::clamp(model.write_debt + kDebtPerWrite * excess, 0.0, ForecastModel::kWriteCredit + 1);
}

double ProvisionFor(const ForecastModel& model, const Features& features, double peak) {
  const double provision = std::max(kProvidedShare * peak,
                                    features[kHighDailyRise] - kErrorsOfNoise * model.error * peak);
  const double required_margin = model.write_debt - ForecastModel::kWriteCredit;
  const bool too_slight =
      required_margin > 0 && provision < (1 + required_margin) * features[kRecentPeak];
  return too_slight ? std::min(provision, features[kLatest]) : provision;
}

}  // namespace

Features ComputeFeatures(const DemandLog& log, std::chrono::minutes horizon) {
  const Minute now = log.newest();
  Features features{};
  features[kLatest] = *log.At(now);
  features[kRecentPeak] = *log.Peak(now - 4min, now);
  features[kQuarterMean] = *log.Mean(now - 15min, now);
  features[kHourMean] = *log.Mean(now - 1h, now);
  // A period that has not been seen yet borrows from the next shorter one.
  features[kHourlyRise] = SeasonalPeaks(log, horizon, 1h, kHoursCompared)
                              .QuantileOr(0.5, *log.Mean(now - kLevelSpan, now));
  const SeasonalPeaks days(log, horizon, 24h, kDaysCompared);
  features[kDailyRise] = days.QuantileOr(0.5, features[kHourlyRise]);
  features[kHighDailyRise] = days.QuantileOr(0.85, features[kDailyRise]);
  features[kWeeklyRise] =
      SeasonalPeaks(log, horizon, std::chrono::weeks{1}, 1).QuantileOr(0.5, features[kDailyRise]);
  return features;
}

Prediction ForecastModel::Predict(const Features& features) const {
  const Features weights = WeightsOf(*this);
  double peak = 0;
  for (int i = 0; i < kFeatureCount; ++i) peak += weights[i] * features[i];
  // Whatever the weights, cap the prediction at twice the highest feature. NaN becomes zero.
  const double highest = std::ranges::max(features);
  peak = peak > 0 ? std::min(peak, 2 * highest) : 0;

  // The last two keep one sample's products bounded when demand has all but stopped.
  return {features, peak, ProvisionFor(*this, features, peak),
          std::max({features[kHourMean], features[kQuarterMean], peak, highest / 10, 1.0})};
}

void ForecastModel::Learn(const Prediction& prediction, const ProvisionedDemand& provisioned,
                          double actual) {
  ++training_samples;
  Fit(*this, prediction, actual);
  Score(*this, provisioned, actual);
  CountWrites(*this, provisioned);
}

}  // namespace ballast::recommender
