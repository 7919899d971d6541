#include "test/bench/cluster/load.h"

#include <fmt/format.h>

namespace ballast::test {

Load::Load(MetricsApi& metrics, Exporter& exporter, Shape shape)
    : metrics_(metrics), exporter_(exporter), shape_(std::move(shape)) {
  Surge({});
}

void Load::Surge(std::span<const int> workloads) {
  Hold();
  for (const int workload : workloads) surges_[workload] = {};
  Publish();
  for (const int workload : workloads) surges_[workload] = published_at_;
  publisher_ = Every(kResolution, [this] { Publish(); });
}

void Load::Publish() {
  Scrape scrape;
  for (int workload = 0; workload < shape_.workloads; ++workload) {
    const std::string ns = shape_.NamespaceOf(workload);
    const Labels labels(
        {{"app", Shape::NameOf(workload)}, {"pod-template-hash", kTemplateHash}, {"tier", "web"}});
    const double level = dice_.Around(surges_.contains(workload) ? 2 : 1, 0.05);
    if (shape_.source != MetricSource::kCpu) {
      PublishAdapterValues(workload, labels, level);
      continue;
    }
    for (int pod = 0; pod < shape_.pods; ++pod) {
      const double cores = dice_.Around(level * kTargetCores, 0.03);
      scrape.SetPod(ns, Shape::PodName(workload, pod), labels,
                    {{"app", {cores * kAppShare, dice_.Around(300, 0.02)}},
                     {"proxy", {cores * (1 - kAppShare), dice_.Around(40, 0.02)}}});
    }
  }
  published_at_ = Stopwatch::now();
  metrics_.Publish(std::move(scrape));
}

void Load::PublishAdapterValues(int workload, const Labels& labels, double level) {
  const std::string ns = shape_.NamespaceOf(workload);
  const std::string metric = Shape::NameOf(workload);
  const double value = level * kTargetValue;
  if (shape_.source == MetricSource::kPrometheus)
    return exporter_.Set(LoadSeriesOf(metric), value * shape_.pods);
  if (shape_.source == MetricSource::kExternal) {
    metrics_.SetExternal(ns, metric, {{fmt::format("{:.3f}", value * shape_.pods)}});
    return;
  }
  std::vector<Series> series(shape_.pods);
  for (int pod = 0; pod < shape_.pods; ++pod) {
    series[pod] = {fmt::format("{:.3f}", value), Shape::PodName(workload, pod), labels};
  }
  metrics_.SetCustom(ns, "pods", metric, std::move(series));
}

}  // namespace ballast::test
