#include "recommender/forecast/state.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "recommender/stable_hash.h"

namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

// It stands for what is in users' clusters, so it must never be made again.
std::string SavedSample() {
  std::ostringstream bytes;
  bytes << std::ifstream(BALLAST_SOURCE_DIR "/test/recommender/forecast/state_v1.bin").rdbuf();
  return bytes.str();
}

std::string WithNewChecksum(std::string bytes) {
  bytes.resize(bytes.size() - 8);
  const std::uint64_t hash = StableHash(bytes);
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(hash >> (8 * i));
  return bytes;
}

TEST(ForecastStateTest, ReadsAndWritesVersionOne) {
  const Result<ForecastState> state = DecodeForecastState(SavedSample());
  ASSERT_TRUE(state) << state.error().message;
  EXPECT_EQ(state->subject, 0x1122334455667788U);
  EXPECT_EQ(state->startup, 95s);
  const ForecastModel& model = state->model;
  EXPECT_FALSE(model.beats_baseline);
  EXPECT_EQ(std::tuple(model.training_samples, model.error, model.cost, model.reactive_cost,
                       model.shortfall, model.baseline_shortfall, model.write_debt),
            std::tuple(5000, 0.125, 1100, 1000, 3, 4, 0.25));
  EXPECT_EQ(model.outcome_products[kWeeklyRise], 8);
  EXPECT_EQ(model.feature_products[kHourMean][kHourMean], 13);
  const Minute newest{29'000'000min};
  EXPECT_EQ(state->log.newest(), newest);
  EXPECT_EQ(state->log.At(newest), 254 * 169);
  EXPECT_EQ(state->log.At(newest - 24h - 1min), 253 * 145);
  EXPECT_EQ(state->log.At(newest - 52min), std::nullopt);
  EXPECT_TRUE(EncodeForecastState(*state) == SavedSample());
}

TEST(ForecastStateTest, TheSubjectHashIsStable) {
  AutoscalerSpec spec{.target = {"apps/v1", "Deployment", "web"},
                      .metrics = {{MetricType::kResource, TargetType::kUtilization, 80, "cpu"}}};
  const std::uint64_t subject = DemandSubject(spec);
  EXPECT_EQ(subject, StableHash("Resource\nDeployment\nweb\ncpu\n\n\n\n"));
  spec.metrics[0].target = 60;
  EXPECT_EQ(DemandSubject(spec), subject);
}

// The number is stored with each forecast. If it changes, users lose what has been learnt.
TEST(ForecastStateTest, APrometheusSubjectHashIsStable) {
  MetricSpec metric{MetricType::kPrometheus, TargetType::kAverageValue, 5000};
  metric.detail.Edit().parameters = {{"query", "sum(rate(orders_total[2m]))"}};
  EXPECT_EQ(DemandSubject({.target = {"apps/v1", "Deployment", "web"}, .metrics = {metric}}),
            0x6a57da238bc52c0U);
}

TEST(ForecastStateTest, FitsSixteenKibibytesAsBase64) {
  EXPECT_EQ(EncodeForecastState({}).size(), SavedSample().size());
  EXPECT_LE((SavedSample().size() + 2) / 3 * 4, 16384U);
}

TEST(ForecastStateTest, RefusesDamage) {
  const std::string sample = SavedSample();
  for (std::size_t i = 0; i < sample.size(); i += 37) {
    std::string flipped = sample;
    flipped[i] ^= 4;
    EXPECT_FALSE(DecodeForecastState(flipped)) << i;
    EXPECT_FALSE(DecodeForecastState(sample.substr(0, i))) << i;
  }
}

TEST(ForecastStateTest, RefusesNonsenseUnderAGoodChecksum) {
  ASSERT_TRUE(DecodeForecastState(WithNewChecksum(SavedSample())));
  EXPECT_FALSE(DecodeForecastState(WithNewChecksum(SavedSample() + "more")));
  EXPECT_FALSE(DecodeForecastState(WithNewChecksum(SavedSample().substr(0, 5000))));
  for (const double error : {std::nan(""), -1.0, 2.0}) {
    EXPECT_FALSE(DecodeForecastState(EncodeForecastState({.model = {.error = error}}))) << error;
  }
  EXPECT_FALSE(DecodeForecastState(EncodeForecastState({.startup = 2h})));
}

TEST(ForecastStateTest, NamesAnUnknownVersion) {
  std::string later = SavedSample();
  later[0] = 2;
  EXPECT_THAT(DecodeForecastState(WithNewChecksum(later)).error().message,
              testing::HasSubstr("has version 2"));
}

}  // namespace
}  // namespace ballast::recommender
