#include "recommender/forecast/forecaster.h"

#include <algorithm>
#include <cmath>

namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

constexpr double kMinTrainingSamples = 30;

// The peak of fewer minutes says too little about noisy demand.
constexpr std::chrono::minutes kMinHorizon = 3min;

// If the clock goes back further than this, the log is discarded.
constexpr std::chrono::minutes kMaxClockRewind = 1h;

// A prediction is seldom exactly zero, and must not keep an idle workload from scaling to zero.
constexpr double kNegligibleReplicas = 0.1;

std::chrono::minutes MinutesWithin(std::chrono::minutes min, std::chrono::minutes max,
                                   Timestamp::duration time) {
  return std::clamp(std::chrono::ceil<std::chrono::minutes>(time), min, max);
}

int WholeReplicas(double replicas) {
  return replicas < kNegligibleReplicas ? 0 : SaturateReal<int>(std::ceil(replicas));
}

}  // namespace

void Forecaster::Observe(const RecommenderInput& input) {
  using State = ForecastStatus::State;
  const std::optional<TotalDemand> demand = MeasureDemand(input);
  if (demand) Record(*demand, input);
  const ForecastModel& model = state_.model;
  status_ = {.error_percent = static_cast<int>(std::lround(model.error * 100)),
             .lead_seconds = static_cast<int>(LeadOf(input.spec).count())};
  // The last prediction expires if the source keeps repeating an old reading.
  if (!demand || open_.empty() || input.now.wall >= open_.back().last + 1min) return;
  const Prediction& prediction = open_.back().prediction;
  const State trained = model.beats_baseline ? State::kInUse : State::kSteppedAside;
  status_.state = model.training_samples < kMinTrainingSamples ? State::kLearning : trained;
  status_.replicas = WholeReplicas(prediction.peak / demand->per_replica);
  wanted_replicas_ = prediction.provision / demand->per_replica;
}

void Forecaster::Record(const TotalDemand& demand, const RecommenderInput& input) {
  const Minute minute = std::chrono::floor<std::chrono::minutes>(demand.at);
  DemandLog& log = state_.log;
  if (log.newest() - minute > kMaxClockRewind) {
    log = {};
    open_.clear();
    provisions_.clear();
  }
  if (minute < log.newest()) return;
  log.Record(minute, demand.total);
  if (!open_.empty() && minute < open_.back().first) return;

  SettlePredictions();
  state_.startup = MeasureStartup(input.workload).value_or(state_.startup);
  MakePrediction(input);
}

void Forecaster::SettlePredictions() {
  for (; !open_.empty() && open_.front().last < state_.log.newest(); open_.pop_front()) {
    const OpenPrediction& open = open_.front();
    if (const std::optional<double> actual = state_.log.Peak(open.first, open.last)) {
      state_.model.Learn(open.prediction, open.provisioned, *actual);
    }
  }
}

void Forecaster::MakePrediction(const RecommenderInput& input) {
  const DemandLog& log = state_.log;
  const Minute minute = log.newest();
  // The horizon extends to when pods requested by the next prediction would be ready.
  const Duration late = std::max<Duration>(input.rules.sync_period - 1min, 0s);
  const auto horizon = MinutesWithin(
      kMinHorizon, 2h, input.now.wall - minute + OnWallClock(late) + LeadOf(input.spec));
  const Prediction prediction = state_.model.Predict(ComputeFeatures(log, horizon));

  const auto window = MinutesWithin(1min, 1h, OnWallClock(input.rules.down_window));
  provisions_.emplace_back(minute, prediction.provision);
  while (minute - provisions_.front().first >= window) provisions_.pop_front();
  double highest = prediction.provision;
  for (const auto& [at, provision] : provisions_) highest = std::max(highest, provision);
  const ProvisionedDemand provisioned{*log.Peak(minute - window + 1min, minute), highest};
  open_.push_back({minute + 1min, minute + horizon, prediction, provisioned});
}

int Forecaster::Proposal(int current, const Rules& rules) const {
  if (!status_.in_use()) return 0;
  const int replicas = WholeReplicas(wanted_replicas_);
  // As with a metric, a small difference is not worth a write.
  return replicas > 0 && current > 0 && rules.WithinTolerance(wanted_replicas_ / current)
             ? current
             : replicas;
}

}  // namespace ballast::recommender
