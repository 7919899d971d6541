#include "controller/telemetry.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace ballast::controller {
namespace {

// The stock controller's: from 1 ms, doubling to 16.384 s.
prometheus::Histogram::BucketBoundaries StockBuckets() {
  constexpr int kBuckets = 15;
  prometheus::Histogram::BucketBoundaries bounds(kBuckets);
  for (int i = 0; i < kBuckets; ++i) bounds[i] = 0.001 * (1 << i);
  return bounds;
}

prometheus::Counter& AddCounter(prometheus::Registry& registry, const std::string& name,
                                const std::string& help, const prometheus::Labels& labels) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add(labels);
}

prometheus::Histogram& AddHistogram(prometheus::Registry& registry, const std::string& name,
                                    const std::string& help, const prometheus::Labels& labels) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add(labels,
                                                                                   StockBuckets());
}

std::string_view VerbOf(const kube::Request& request) {
  constexpr auto kVerbs =
      std::to_array<std::string_view>({"get", "create", "update", "patch", "query"});
  if (request.lane == kube::Lane::kWatch) return "watch";
  return request.on_data ? "list" : kVerbs.at(static_cast<std::size_t>(request.method));
}

}  // namespace

Telemetry::Telemetry()
    : registry_(std::make_unique<prometheus::Registry>()),
      lateness_(&AddHistogram(*registry_, "ballast_queue_lateness_seconds",
                              "How long after it was due each reconcile began.", {})) {}

Telemetry::~Telemetry() = default;

void Telemetry::CountReconcile(Action action, ErrorKind error, Duration took) {
  CountTimed(std::nullopt, action, error, took);
}

void Telemetry::CountReconcile(const char* controller) {
  Count("ballast_reconciles_total", "Reconciles of one Spread, and of the rebalancer.",
        {{"controller", controller}});
}

void Telemetry::CountMetric(MetricType type, Action action, ErrorKind error, Duration took) {
  CountTimed(type, action, error, took);
}

void Telemetry::CountTimed(std::optional<MetricType> type, Action action, ErrorKind error,
                           Duration took) {
  Timed& timed = timed_[{type, action, error}];
  if (timed.count == nullptr) {
    constexpr auto kActions = std::to_array<const char*>({"none", "scale_up", "scale_down"});
    constexpr auto kErrors = std::to_array<const char*>({"none", "spec", "internal"});
    prometheus::Labels labels = {{"action", kActions.at(static_cast<std::size_t>(action))},
                                 {"error", kErrors.at(static_cast<std::size_t>(error))}};
    if (type) labels["metric_type"] = InfoOf(*type).name;
    const std::string stem = std::string("horizontal_pod_autoscaler_controller_") +
                             (type ? "metric_computation" : "reconciliation");
    const std::string what =
        type ? "Computations of one metric's proposal" : "Reconciles of one autoscaler";
    timed = {&AddCounter(*registry_, stem + (type ? "_total" : "s_total"), what + '.', labels),
             &AddHistogram(*registry_, stem + "_duration_seconds",
                           what + ", by how long they took.", labels)};
  }
  timed.count->Increment();
  timed.seconds->Observe(Seconds(took));
}

void Telemetry::CountRequest(const kube::Request& request, int status, std::string_view cluster) {
  prometheus::Counter*& counter =
      requests_[{VerbOf(request), request.resource, status, std::string(cluster)}];
  if (counter == nullptr) {
    prometheus::Labels labels = {{"verb", std::string(VerbOf(request))},
                                 {"resource", request.resource},
                                 {"code", std::to_string(status)}};
    if (!cluster.empty()) labels["cluster"] = cluster;
    counter = &AddCounter(*registry_, "ballast_api_requests_total",
                          "Requests that have ended. Code 0 means no answer.", labels);
  }
  counter->Increment();
}

void Telemetry::NoteLateness(Duration late) { lateness_->Observe(Seconds(late)); }

void Telemetry::Count(const std::string& name, const std::string& help,
                      const std::map<std::string, std::string>& labels, int amount) {
  AddCounter(*registry_, name, help, labels).Increment(amount);
}

Telemetry::Gauge Telemetry::AddGauge(const std::string& name, const std::string& help,
                                     const std::map<std::string, std::string>& labels) {
  auto& family = prometheus::BuildGauge().Name(name).Help(help).Register(*registry_);
  const std::shared_ptr<prometheus::Gauge> series(
      &family.Add(labels), [&family](prometheus::Gauge* gauge) { family.Remove(gauge); });
  return [series](double value) { series->Set(value); };
}

std::string Telemetry::Render() const {
  return prometheus::TextSerializer().Serialize(registry_->Collect());
}

}  // namespace ballast::controller
