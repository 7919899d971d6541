#include "recommender/forecast/state.h"
#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

using std::chrono::minutes;

// The form in which status.forecast.model holds a state.
std::string ToModel(const recommender::ForecastState& state) {
  return ToBase64(recommender::EncodeForecastState(state));
}

Result<recommender::ForecastState> FromModel(const std::string& model) {
  return recommender::DecodeForecastState(FromBase64(model));
}

class ForecastTest : public ClusterTest {
 protected:
  ForecastTest() {
    SetQueue("20");
    web_.Autoscale(kOwnKind, With(OnMetric(ExternalMetric("queue", AverageValue("10"))),
                                  {{"forecast", {{"leadSeconds", 300}}}}));
  }

  void SetQueue(const std::string& length, minutes age = {}) {
    metrics().SetExternal(ns(), "queue", {{.value = length, .age = age}});
  }

  [[nodiscard]] Json Forecast() const { return web_.Status().value("forecast", Json::object()); }
  [[nodiscard]] std::string Model() const { return Forecast().value("model", ""); }
  void Save(const std::string& model) {
    api().Patch(web_.autoscaler_path() + "/status",
                {{"status", {{"forecast", {{"model", model}}}}}});
  }

  // What a forecaster learns from a queue of 20 that has been 60 for a while at about this time on
  // each of the last four days. The last 20 hours are left out.
  static recommender::ForecastState EarlierDays() {
    const AutoscalerSpec spec{
        .target = {"apps/v1", "Deployment", "web"},
        .metrics = {{MetricType::kExternal, TargetType::kAverageValue, 10'000, "queue"}},
        .forecast = ballast::Forecast{5min}};
    const auto rush = std::chrono::floor<minutes>(std::chrono::system_clock::now()) + 5min;
    recommender::Forecaster forecaster({.subject = recommender::DemandSubject(spec)});
    for (auto at = rush - 5 * 24h + 1h; at < rush - 20h; ++at) {
      const bool rushing = (at - rush + 5 * 24h) % 24h < 30min;
      const Reading reading{.series = {{rushing ? 60'000 : 20'000, at}}};
      forecaster.Observe({spec, recommender::Rules({}, spec), {}, {&reading, 1}, {{}, at}});
    }
    return forecaster.state();
  }

  Workload web_ = Deploy("web", 2, 50);
};

TEST_F(ForecastTest, ScalesAheadFromSavedStateAfterARestart) {
  const recommender::ForecastState earlier = EarlierDays();
  const std::string first_model = ToModel(earlier);
  Save(first_model);

  // Backdated readings take the first process through the next hours quickly.
  minutes age = 19h;
  SetQueue("20", age);
  Ballast& first =
      Start({"--sync-period=100ms", "--metrics-max-age=24h", "--status-refresh-qps=1000"});
  for (bool odd = false; age > 3h && Model() == first_model; age -= 5min, odd = !odd) {
    // A slight change shows when each has been read.
    SetQueue(odd ? "20200m" : "20", age);
    ASSERT_SOON(web_.Status().value("targets", ""), StartsWith(odd ? "10100m/" : "10/"));
  }
  ASSERT_SOON(Model() != first_model, true);
  first.Kill();
  EXPECT_LE(Model().size(), 16384U);
  EXPECT_GT(FromModel(Model())->log.newest(), earlier.log.newest() + 4h);
  EXPECT_EQ(web_.Replicas(), 2);

  // The queue calls for two replicas throughout.
  SetQueue("20");
  Ballast& second = Start();
  ASSERT_SOON(web_.Replicas(), AllOf(Ge(5), testing::Le(7)));
  ASSERT_SOON(web_.Events(), HasSubstr("reason: forecast demand above target"));
  ASSERT_SOON(Forecast().value("state", ""), "InUse");
  EXPECT_EQ(Forecast()["inUse"], true);
  EXPECT_EQ(Forecast()["leadSeconds"], 300);
  EXPECT_GT(Forecast()["replicas"], 2);
  EXPECT_EQ(second.Metric("ballast_autoscaler_forecast_in_use"), 1);
  EXPECT_GT(second.Metric("ballast_autoscaler_forecast_replicas"), 2);

  api().Patch(web_.autoscaler_path(), {{"spec", {{"forecast", nullptr}}}});
  SetQueue("10");
  ASSERT_SOON(web_.Replicas(), 1);
  ASSERT_SOON(web_.Status().contains("forecast"), false);
}

TEST_F(ForecastTest, ADamagedModelIsReportedAndScalingGoesOn) {
  Save(ToModel(EarlierDays()).substr(0, 9000));
  SetQueue("30");
  Start();
  ASSERT_SOON(web_.Events(), HasSubstr("Warning ForecastRestarted the saved forecast is damaged"));
  ASSERT_SOON(web_.Replicas(), 3);
  ASSERT_SOON(Forecast().value("state", ""), "Learning");
}

TEST_F(ForecastTest, StateSavedForAnotherMetricIsNotUsed) {
  recommender::ForecastState other = EarlierDays();
  ++other.subject;
  Save(ToModel(other));
  Start();
  ASSERT_SOON(Forecast().value("state", ""), "Learning");
  EXPECT_EQ(web_.Replicas(), 2);
}

}  // namespace
}  // namespace ballast::test
