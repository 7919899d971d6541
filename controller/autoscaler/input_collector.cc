#include "controller/autoscaler/input_collector.h"

#include <fmt/core.h>

#include "controller/rebalancer/rebalance_controller.h"
#include "recommender/pod_class.h"
#include "recommender/warm_up.h"

namespace ballast::controller {
namespace {

using kube::AutoscalerKind;

ReadingId UsageIdIn(ClusterCache& cluster, std::string_view ns) {
  const metrics::UsageReader* source = cluster.usage().ReaderOf(ns);
  const metrics::UsageTable* table = source == nullptr ? nullptr : source->TableOf(ns);
  return table == nullptr ? ReadingId{} : table->id();
}

void Merge(ReadingId& id, ReadingId part) { id = std::max(id, part); }

// Samples of pods that we know but do not count are dropped; those of unknown pods are strays.
void SpreadOverPods(Reading& reading, const metrics::Answer& answer,
                    std::span<const Pod* const> pods, std::size_t first,
                    const std::function<std::vector<NameHash>()>& known_names) {
  std::size_t matched = 0;
  for (std::size_t i = 0; i < pods.size(); ++i) {
    const NameHash name = HashName(pods[i]->name);
    const auto found =
        std::ranges::lower_bound(answer.samples, name, {}, &std::pair<NameHash, Sample>::first);
    if (found == answer.samples.end() || found->first != name) continue;
    reading.per_pod[first + i] = found->second;
    ++matched;
  }
  if (matched == answer.samples.size()) return;
  const std::vector<NameHash> known = known_names();
  for (const auto& [name, sample] : answer.samples) {
    if (!std::ranges::binary_search(known, name)) reading.series.push_back(sample);
  }
}

}  // namespace

InputCollector::InputCollector(Sources& sources, std::string_view ns, CachedAutoscaler autoscaler,
                               std::function<void()> enqueue)
    : sources_(sources),
      ns_(ns),
      autoscaler_(autoscaler),
      enqueue_(std::move(enqueue)),
      target_(sources.cluster, std::string(ns), spec().target,
              [this](ScaleClient::News news) { OnTargetNews(news); }),
      pods_need_(sources.cluster.pods().demand.Acquire(ns)) {
  if (target_.built_in() == BuiltInKind::kDeployment)
    owners_need_ = sources.cluster.replica_sets().demand.Acquire(ns);
  if (std::ranges::any_of(spec().metrics, &MetricSpec::is_resource))
    usage_need_ = sources.cluster.usage_demand().Acquire(ns);
  if (spec().target.kind == "Spread" && spec().target.group() == kube::kSpreads.group) {
    pool_ = std::make_unique<SpreadPodSource>(sources.cluster, std::string(ns), spec().target.name,
                                              uses_usage(), enqueue_);
  }
  claim_.claimant = autoscaler_;
  OnTargetNews(ScaleClient::News::kRebound);
}

// A claim is made as soon as it is known, so that the first of two rivals cannot act unopposed.
void InputCollector::OnTargetNews(ScaleClient::News news) {
  if (news != ScaleClient::News::kRebound) return;
  if (const auto kind = target_.built_in()) {
    UpdateClaim(sources_.cluster.Workloads(*kind).store.Find(ns_, spec().target.name));
  }
  enqueue_();
}

void InputCollector::UpdateClaim(const kube::Scale* scale) {
  const bool drives =
      autoscaler_.kind == AutoscalerKind::kNative ||
      (spec().mode != Mode::kDryRun &&
       sources_.objects.DriverOf(TargetKey(ns_, spec().target))->object == autoscaler_.object);
  if (!drives || scale == nullptr || !scale->selector || scale->selector->empty())
    return claiming_.reset();
  if (claiming_ && claim_.ownership.uid == scale->uid && claim_.selector == *scale->selector)
    return;
  claiming_.reset();
  claim_.selector = *scale->selector;
  claim_.ownership = {target_.built_in(), scale->uid};
  claiming_ = sources_.claims.Register(ns_, claim_);
}

std::optional<InputCollector::Outcome> InputCollector::CheckRivals(Inputs& out) const {
  out.workload.stale |= !sources_.objects.StateOf(autoscaler_.kind).fresh;
  if (autoscaler_.kind == AutoscalerKind::kNative || spec().mode == Mode::kDryRun)
    return std::nullopt;
  const kube::CacheState& natives = sources_.objects.StateOf(AutoscalerKind::kNative);
  if (natives.loading()) return Loading{};
  if (!natives.synced) {
    return BlockedCondition{kScalingActive, "FailedListAutoscalers",
                            "another autoscaler may drive the target: " + natives.error};
  }
  out.workload.stale |= !natives.fresh;
  const CachedAutoscaler& driver = *sources_.objects.DriverOf(TargetKey(ns_, spec().target));
  if (driver.object == autoscaler_.object) return std::nullopt;
  return BlockedCondition{kScalingActive, "TargetAlreadyAutoscaled",
                          fmt::format("{} already drives {} {}", driver.Title(), spec().target.kind,
                                      spec().target.name)};
}

InputCollector::Outcome InputCollector::Collect(const recommender::History& history,
                                                const recommender::Rules& rules, Timestamp now) {
  Inputs& out = sources_.inputs;
  out.workload = {};
  out.pods_unknown.reset();
  out.pods.clear();
  out.reading_count = 0;
  if (std::optional<Outcome> blocked = CheckRivals(out)) {
    claiming_.reset();
    Suspend();
    return std::move(*blocked);
  }
  const ScaleClient::View view = target_.Get();
  if (view.scale == nullptr && view.error.empty()) return Loading{};
  UpdateClaim(view.scale);
  if (view.scale == nullptr) {
    Suspend();
    return BlockedCondition{kAbleToScale, "FailedGetScale",
                            "cannot get the target's scale: " + view.error};
  }
  out.scale = view.scale;
  out.workload.spec_replicas = view.scale->spec_replicas;
  out.workload.status_replicas = view.scale->status_replicas;
  out.workload.stale |= view.stale;
  if (!recommender::NeedsMetrics(spec(), view.scale->spec_replicas, history, now)) {
    Suspend();
    return &out;
  }
  thread_local std::vector<Part> parts;
  parts.clear();
  if (!(pool_ ? GatherPool(out, parts) : GatherPods(out, target_, *view.scale, parts)))
    return Loading{};
  out.workload.pods = out.pods;
  out.workload.pods_known = !out.pods_unknown;
  if (out.workload.pods_known && !GatherReadings(out, parts, rules)) return Loading{};
  SetAsideReplacements(out);
  return &out;
}

void InputCollector::SetAsideReplacements(Inputs& out) const {
  if (sources_.rebalancing == nullptr) return;
  const Evictor& evictor = sources_.rebalancing->evictor();
  if (evictor.move_log().in_flight.empty()) return;
  std::vector<std::size_t> warming;
  for (std::size_t pod = 0; pod < out.pods.size(); ++pod) {
    if (evictor.IsReplacement(*out.pods[pod])) warming.push_back(pod);
  }
  std::ranges::sort(warming, {}, [&](std::size_t pod) { return out.pods[pod]->start_time; });
  for (Reading& reading : std::span(out.buffers).first(out.reading_count))
    recommender::DiscountWarmUp(reading, warming);
}

bool InputCollector::PrepareRemoval(const Inputs& inputs, int removals) {
  const RebalanceController* rebalancing = sources_.rebalancing;
  // Of the kinds that we know, only ReplicaSets and ReplicationControllers heed the cost.
  if (rebalancing == nullptr || !rebalancing->acting() ||
      target_.built_in() == BuiltInKind::kStatefulSet)
    return true;
  const auto loads = rebalancing->loads();
  const kube::Scale& scale = *inputs.scale;
  if (!loads || !scale.selector || scale.selector->empty()) return true;
  // A step to the upper bound has gathered no pods.
  std::vector<const Pod*> local;
  sources_.cluster.SelectOwnPods(ns_, *scale.selector, {target_.built_in(), scale.uid},
                                 [&](const Pod& pod) { local.push_back(&pod); });
  if (!deletion_costs_)
    deletion_costs_ = std::make_unique<DeletionCosts>(sources_.cluster.client(), ns_, enqueue_);
  return deletion_costs_->Prepare(*loads, local, removals);
}

bool InputCollector::GatherPool(Inputs& out, std::vector<Part>& parts) {
  const SpreadPodSource::View pool = pool_->Get();
  if (pool.loading) return false;
  if (!pool.problem.empty()) out.pods_unknown = {kScalingActive, "FailedGetSpread", pool.problem};
  out.workload.stale |= pool.partial;
  Int128 existing = 0;
  int running = 0;
  for (const auto& [target, scale] : pool.members) {
    if (!GatherPods(out, *target, *scale, parts)) return false;
    existing += scale->status_replicas;
    running += scale->spec_replicas > 0 ? 1 : 0;
  }
  out.workload.status_replicas = Saturate<int>(existing);
  if (pool.duplicated) out.workload.copies = std::max(running, 1);
  return true;
}

bool InputCollector::GatherPods(Inputs& out, ScaleClient& target, const kube::Scale& scale,
                                std::vector<Part>& parts) {
  ClusterCache& cluster = target.cluster();
  const auto unknown = [&](std::string_view reason, std::string message) {
    out.pods_unknown = {kScalingActive, reason, std::move(message)};
    return true;
  };
  if (!scale.selector)
    return unknown("InvalidSelector",
                   "the target's selector is invalid: " + scale.selector.error().message);
  if (scale.selector->empty())
    return unknown("InvalidSelector", "the target's scale has no selector");
  for (const kube::WatchSet* watches : {&cluster.pods().watches, &cluster.replica_sets().watches}) {
    const kube::CacheState& state = watches->StateOf(ns_);
    if (state.loading()) return false;
    if (!state.synced) return unknown("FailedListPods", state.error);
    out.workload.stale |= !state.fresh;
    if (target.built_in() != BuiltInKind::kDeployment) break;
  }
  const std::size_t first = out.pods.size();
  const bool claims = claiming_ && &cluster == &sources_.cluster;
  const Ownership ownership{target.built_in(), scale.uid};
  const Claim* conflict = nullptr;
  cluster.pod_index().Select(ns_, *scale.selector, [&](const PodGroup& group) {
    if (cluster.IsForeign(ns_, *group.identity, ownership)) {
      out.workload.foreign_pods += static_cast<int>(group.pods.size());
      return;
    }
    out.pods.insert(out.pods.end(), group.pods.begin(), group.pods.end());
    if (claims && conflict == nullptr)
      conflict = sources_.claims.FindConflict(cluster, ns_, *group.identity, &claim_);
  });
  parts.push_back({&cluster, &*scale.selector, first, out.pods.size()});
  if (conflict == nullptr) return true;
  return unknown("AmbiguousSelector",
                 fmt::format("{} also counts pods that the selector {} matches",
                             conflict->claimant.Title(), scale.selector->ToString()));
}

bool InputCollector::GatherReadings(Inputs& out, std::span<const Part> parts,
                                    const recommender::Rules& rules) {
  const std::vector<MetricSpec>& metrics = spec().metrics;
  out.reading_count = metrics.size();
  if (out.buffers.size() < metrics.size()) out.buffers.resize(metrics.size());
  const Part local{&sources_.cluster, &claim_.selector, 0, 0};
  bool complete = true;
  std::size_t slot = 0;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    const MetricSpec& metric = metrics[i];
    Reading& reading = out.buffers[i];
    reading.failure.clear();
    reading.id = {};
    reading.series.clear();
    reading.per_pod.assign(metric.is_per_pod() ? out.pods.size() : 0, std::nullopt);
    if (metric.type == MetricType::kUnknown || !metric.detail->problem.empty()) continue;
    for (const Part& part : metric.is_per_pod() ? parts : std::span(&local, 1)) {
      const bool remote = part.cluster != &sources_.cluster;
      std::string local_failure = remote ? std::exchange(reading.failure, "") : "";
      const bool answered = metric.is_resource()
                                ? ReadUsage(out, reading, metric, part, rules)
                                : ReadQuery(out, reading, metric, part, slot++, rules.sync_period);
      complete &= answered || remote;
      if (!remote) continue;
      // Another cluster's trouble leaves its pods without samples, and holds up nothing but a
      // scale-down.
      out.workload.stale |= !answered || !reading.failure.empty();
      reading.failure = std::move(local_failure);
    }
  }
  subscriptions_.resize(slot);
  if (uses_usage()) usage_seen_ = LatestUsage();
  return complete;
}

bool InputCollector::ReadUsage(Inputs& out, Reading& reading, const MetricSpec& metric,
                               const Part& part, const recommender::Rules& rules) {
  const metrics::UsageReader* source = part.cluster->usage().ReaderOf(ns_);
  if (source == nullptr || !source->answered()) return false;
  if (source->failed()) reading.failure = source->error();
  out.workload.stale |= !source->error().empty();
  const metrics::UsageTable* table = source->TableOf(ns_);
  if (table == nullptr) return true;
  Merge(reading.id, table->id());
  const NameHash resource = HashName(metric.name);
  const auto container = metric.type == MetricType::kContainerResource
                             ? std::optional(HashName(metric.container))
                             : std::nullopt;
  for (std::size_t i = part.first; i < part.end; ++i) {
    const Pod& pod = *out.pods[i];
    const NameHash name = HashName(pod.name);
    std::optional<Sample>& sample = reading.per_pod[i] = table->SampleOf(name, resource, container);
    if (!rules.skip_containers_without_requests || !sample || sample->value < 0) continue;
    for (const Container& each : pod.resources->containers) {
      if (!IsSkipped(each, pod, metric, rules)) continue;
      sample->value -=
          table->SampleOf(name, resource, HashName(each.name)).value_or(Sample{}).value;
    }
  }
  return true;
}

ReadingId InputCollector::LatestUsage() const {
  ReadingId latest = UsageIdIn(sources_.cluster, ns_);
  if (!pool_) return latest;
  for (const auto& [cluster, need] : pool_->clusters()) Merge(latest, UsageIdIn(*cluster, ns_));
  return latest;
}

bool InputCollector::HasNewUsage() const { return usage_seen_ != LatestUsage(); }

bool InputCollector::ReadQuery(Inputs& out, Reading& reading, const MetricSpec& metric,
                               const Part& part, std::size_t slot, Duration period) {
  if (subscriptions_.size() <= slot) subscriptions_.resize(slot + 1);
  auto& subscription = subscriptions_[slot];
  auto query = metric.type == MetricType::kPrometheus
                   ? sources_.prometheus.QueryFor(ns_, metric)
                   : metrics::AdapterQuery(part.cluster->client(), part.cluster->discovery(), ns_,
                                           metric, *part.selector);
  if (!query) return false;
  if (!*query) {
    subscription.reset();
    reading.failure = query->error().message;
    return true;
  }
  if (!subscription || subscription->query() != **query) {
    subscription = std::make_unique<metrics::QueryPool::QuerySubscription>(
        sources_.queries, ns_, std::move(**query), period, enqueue_);
  }
  const metrics::Answer* answer = subscription->answer();
  if (answer == nullptr) return false;
  if (!answer->failure.empty()) {
    reading.failure = answer->failure;
    // The adapter may have been replaced by one that serves another version.
    part.cluster->discovery().Invalidate(subscription->query().api);
    return true;
  }
  Merge(reading.id, subscription->id());
  if (!metric.is_per_pod()) {
    for (const auto& [name, sample] : answer->samples) reading.series.push_back(sample);
    return true;
  }
  SpreadOverPods(reading, *answer, std::span(out.pods).subspan(part.first, part.end - part.first),
                 part.first, [&] {
                   std::vector<NameHash> names;
                   part.cluster->pod_index().Select(ns_, *part.selector,
                                                    [&](const PodGroup& group) {
                                                      for (const Pod* pod : group.pods)
                                                        names.push_back(HashName(pod->name));
                                                    });
                   std::ranges::sort(names);
                   return names;
                 });
  return true;
}

}  // namespace ballast::controller
