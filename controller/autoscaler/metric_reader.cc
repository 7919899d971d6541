#include "controller/autoscaler/metric_reader.h"

namespace ballast::controller {

MetricReader::MetricReader(metrics::Source& source, cluster::ClusterCache& local,
                           std::string_view ns, NameHash owner, std::span<const MetricSpec> specs,
                           std::function<void(bool)> on_read)
    : source_(source),
      local_(local),
      ns_(ns),
      owner_(owner),
      on_read_(std::move(on_read)),
      local_slots_(specs.size()) {
  for (std::size_t i = 0; i < specs.size(); ++i) WatchIn(local_slots_[i], local, specs[i]);
}

metrics::Watch* MetricReader::WatchIn(Slot& slot, cluster::ClusterCache& cluster,
                                      const MetricSpec& metric) {
  if (std::exchange(slot.cluster, &cluster) != &cluster && metric.detail->problem.empty())
    slot.watch = source_.StartWatch(
        metric.type, {cluster.apis(), ns_, [this](bool changed) { on_read_(changed); }, owner_});
  return slot.watch.get();
}

bool MetricReader::Read(std::span<const MetricSpec> specs, const recommender::Rules& rules,
                        std::span<const Part> parts, Inputs& inputs) {
  const Selector no_selector;
  const Part no_pods{&local_, &no_selector};
  // The first part uses the local slot if it can, so a plain target needs no others.
  const std::size_t local_parts = !parts.empty() && parts[0].cluster == &local_ ? 1 : 0;
  member_slots_.resize((parts.size() - local_parts) * specs.size());
  inputs.readings.resize(specs.size());
  bool complete = true;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const MetricSpec& metric = specs[i];
    Reading& reading = inputs.readings[i];
    if (metric.is_per_pod()) reading.per_pod.resize(inputs.pods.size());
    if (metric.is_per_pod() && local_parts == 0 && local_slots_[i].watch)
      local_slots_[i].watch->Suspend();

    const std::span<const Part> measured = metric.is_per_pod() ? parts : std::span(&no_pods, 1);
    for (std::size_t p = 0; p < measured.size(); ++p) {
      const Part& part = measured[p];
      Slot& slot = p == 0 && part.cluster == &local_
                       ? local_slots_[i]
                       : member_slots_[(p - local_parts) * specs.size() + i];
      metrics::Watch* watch = WatchIn(slot, *part.cluster, metric);
      if (watch == nullptr) continue;
      const auto value =
          watch->Read({metric, rules, *part.selector,
                       std::span(inputs.pods).subspan(part.first, part.count), part.foreign});
      if (value) {
        reading.id = std::max(reading.id, value->id);
        std::copy(value->per_pod.begin(), value->per_pod.end(),
                  reading.per_pod.begin() + static_cast<std::ptrdiff_t>(part.first));
        reading.series.insert(reading.series.end(), value->series.begin(), value->series.end());
        inputs.workload.stale |= value->stale;
      } else if (part.cluster != &local_) {
        // Another cluster's failure leaves its pods without samples, and holds up only a
        // scale-down.
        inputs.workload.stale = true;
      } else if (value.failed()) {
        reading.failure = value.error();
      } else {
        complete = false;
      }
    }
  }
  return complete;
}

void MetricReader::Suspend() {
  for (const std::vector<Slot>* slots : {&local_slots_, &member_slots_}) {
    for (const Slot& slot : *slots) {
      if (slot.watch) slot.watch->Suspend();
    }
  }
}

}  // namespace ballast::controller
