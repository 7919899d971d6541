#pragma once

#include <deque>

#include "recommender/forecast/model.h"
#include "recommender/forecast/total_demand.h"

namespace ballast::recommender {

// What a forecaster keeps across a restart.
struct ForecastState {
  std::uint64_t subject = 0;         // See DemandSubject.
  std::chrono::seconds startup{60};  // As last measured.
  DemandLog log;
  ForecastModel model;
};

// Predicts one autoscaler's total demand from its own past, once a minute. It takes about 45 KiB.
class Forecaster {
 public:
  explicit Forecaster(ForecastState state)
      : state_(std::move(state)), saved_samples_(state_.model.training_samples) {}

  // Call before each Recommend, at any interval. The spec has a forecast.
  void Observe(const RecommenderInput& input);

  // As of the latest Observe.
  [[nodiscard]] const ForecastStatus& status() const { return status_; }
  // The minimum count that the forecast proposes; zero unless it is in use.
  [[nodiscard]] int Proposal(int current, const Rules& rules) const;

  [[nodiscard]] const ForecastState& state() const { return state_; }
  // True once an hour's worth has been learnt since it was made or last marked.
  [[nodiscard]] bool ShouldSave() const {
    return state_.model.training_samples - saved_samples_ >= 60;
  }
  void MarkSaved() { saved_samples_ = state_.model.training_samples; }

 private:
  struct OpenPrediction {
    Minute first;  // The minutes that it predicts.
    Minute last;
    Prediction prediction;
    ProvisionedDemand provisioned;
  };

  void Record(const TotalDemand& demand, const RecommenderInput& input);
  void SettlePredictions();
  void MakePrediction(const RecommenderInput& input);
  [[nodiscard]] std::chrono::seconds LeadOf(const AutoscalerSpec& spec) const {
    return spec.forecast->lead.value_or(state_.startup);
  }

  ForecastState state_;
  double saved_samples_;
  std::deque<OpenPrediction> open_;                   // Oldest first.
  std::deque<std::pair<Minute, double>> provisions_;  // Those inside the scale-down window.
  ForecastStatus status_;
  double wanted_replicas_ = 0;
};

}  // namespace ballast::recommender
