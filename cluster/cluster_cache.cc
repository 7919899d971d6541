#include "cluster/cluster_cache.h"

namespace ballast::cluster {
namespace {

using kube::AutoscalerObject;

bool SameSelector(const kube::Scale& left, const kube::Scale& right) {
  return left.selector && right.selector ? *left.selector == *right.selector
                                         : !left.selector == !right.selector;
}

using TargetChange = ClusterCache::TargetChange;

TargetChange ChangeBetween(const kube::Scale* before, const kube::Scale* after) {
  if (before == nullptr || after == nullptr || before->uid != after->uid ||
      !SameSelector(*before, *after))
    return TargetChange::kReplaced;
  return before->spec_replicas != after->spec_replicas ? TargetChange::kResized
                                                       : TargetChange::kUpdated;
}

TargetChange ChangeBetween(const kube::ObjectMeta* before, const kube::ObjectMeta* after) {
  // An older version follows a restore of etcd.
  if (before == nullptr || after == nullptr || before->uid != after->uid ||
      kube::IsOlderVersion(after->version, before->version))
    return TargetChange::kReplaced;
  return before->generation != after->generation ? TargetChange::kResized : TargetChange::kUpdated;
}

// Nothing for an autoscaler that is absent or would not write.
std::optional<TargetKey> ClaimedTarget(std::string_view ns, const AutoscalerObject* object) {
  if (object == nullptr || object->spec.mode == Mode::kDryRun) return std::nullopt;
  return KeyOf(ns, object->spec.target);
}

}  // namespace

ClusterCache::ClusterCache(kube::Client& client, const Options& options)
    : registry_{client, options.mode, [this] { availability_.Notify(); }},
      discovery_(client, registry_.on_state),
      usage_(client, {options.usage_period, options.pod_selector, options.metrics_timeout}),
      metrics_timeout_(options.metrics_timeout),
      pods_(registry_, {.resource = {"", "v1", "pods"}, .label_selector = options.pod_selector},
            [this](JsonView pod) { return pod_decoder_.Decode(pod); }),
      replica_sets_(registry_,
                    {.resource = {"apps", "v1", "replicasets"},
                     .metadata_only = true,
                     .label_selector = options.pod_selector},
                    kube::DecodeMeta),
      spreads_(registry_, {.resource = kube::kSpreads, .may_be_absent = true}, kube::DecodeSpread) {
  subscriptions_.push_back(
      pods_.changes().Subscribe([this](auto... change) { pod_index_.Update(change...); }));
  for (std::size_t i = 0; i < kBuiltInKinds.size(); ++i) AddWorkloads(static_cast<BuiltInKind>(i));
  for (const kube::AutoscalerKind kind : kube::kAutoscalerKinds) AddAutoscalers(kind);
}

ClusterCache::~ClusterCache() = default;

void ClusterCache::AddWorkloads(BuiltInKind kind) {
  const KindNames& names = kBuiltInKinds.at(static_cast<std::size_t>(kind));
  const auto& informer = workloads_.emplace_back(
      registry_, kube::WatchSpec{{names.group, "v1", names.plural}},
      kind == BuiltInKind::kReplicationController ? kube::DecodeReplicationController
                                                  : kube::DecodeWorkload);
  subscriptions_.push_back(informer.changes().Subscribe(
      [this, &names](std::string_view ns, const kube::Scale* before, const kube::Scale* after) {
        NotifyTarget(KeyOf(ns, names.group, names.kind, (after != nullptr ? after : before)->name),
                     ChangeBetween(before, after));
      }));
}

void ClusterCache::AddAutoscalers(kube::AutoscalerKind kind) {
  const auto& informer = autoscalers_.emplace_back(
      registry_,
      kube::WatchSpec{.resource = ResourceOf(kind),
                      .may_be_absent = kind == kube::AutoscalerKind::kCustom},
      [kind](JsonView object) { return kube::DecodeAutoscaler(kind, object); });
  subscriptions_.push_back(informer.changes().Subscribe(
      [this](std::string_view ns, const AutoscalerObject* before, const AutoscalerObject* after) {
        const auto old_target = ClaimedTarget(ns, before);
        const auto new_target = ClaimedTarget(ns, after);
        if (old_target == new_target) return;
        const TargetOwner owner{after != nullptr ? after : before};
        if (old_target) owners_.Remove(*old_target, owner);
        if (new_target) owners_.Add(*new_target, owner);
      }));
}

const kube::Informer<kube::Scale>& ClusterCache::workloads(BuiltInKind kind) const {
  return workloads_[static_cast<std::size_t>(kind)];
}

const kube::Informer<AutoscalerObject>& ClusterCache::autoscalers(kube::AutoscalerKind kind) const {
  return autoscalers_[static_cast<std::size_t>(kind)];
}

const kube::Informer<kube::ObjectMeta>& ClusterCache::MetadataOf(const kube::Resource& resource,
                                                                 std::string_view kind) {
  const auto [entry, is_new] = metadata_.try_emplace(
      resource.Path(""), registry_, kube::WatchSpec{.resource = resource, .metadata_only = true},
      kube::DecodeMeta);
  if (!is_new) return entry->second;
  entry->second.required = false;  // Without the right to watch, the scale is polled.
  subscriptions_.push_back(entry->second.changes().Subscribe(
      [this, group = resource.group, kind = std::string(kind)](
          std::string_view ns, const kube::ObjectMeta* before, const kube::ObjectMeta* after) {
        NotifyTarget(KeyOf(ns, group, kind, (after != nullptr ? after : before)->name),
                     ChangeBetween(before, after));
      }));
  return entry->second;
}

void ClusterCache::NoteWrite(std::string_view ns, BuiltInKind kind, kube::Scale scale) {
  auto& informer = workloads_[static_cast<std::size_t>(kind)];
  // The scale subresource names no owner.
  if (const kube::Scale* known = informer.Find(ns, scale.name);
      known != nullptr && known->uid == scale.uid)
    scale.owner = known->owner;
  informer.Advance(ns, std::move(scale));
}

void ClusterCache::NoteWrite(std::string_view ns, AutoscalerObject autoscaler) {
  auto& informer = autoscalers_[static_cast<std::size_t>(autoscaler.kind)];
  informer.Advance(ns, std::move(autoscaler));
}

Subscription ClusterCache::KeepSchedulingFields() {
  pod_decoder_.KeepSchedulingFields(true);
  pods_.Relist();
  return OnUnsubscribe([this] { pod_decoder_.KeepSchedulingFields(false); });
}

bool ClusterCache::IsForeign(std::string_view ns, const PodIdentity& pods,
                             const Ownership& target) const {
  if (!target.kind || !pods.owner || pods.owner->uid == target.uid) return false;
  if (target.kind != BuiltInKind::kDeployment ||
      BuiltInKindOf(pods.owner->group, pods.owner->kind) != BuiltInKind::kReplicaSet) {
    return true;
  }
  // A ReplicaSet that we have not seen yet proves nothing.
  const kube::ObjectMeta* set = replica_sets_.Find(ns, pods.owner->name);
  return set != nullptr && set->uid == pods.owner->uid && set->controller_uid != target.uid;
}

void ClusterCache::SelectPods(std::string_view ns, const Selector& selector,
                              const Ownership& target,
                              const std::function<void(const PodSet&, bool)>& visit) const {
  pod_index_.Select(ns, selector,
                    [&](const PodSet& set) { visit(set, IsForeign(ns, *set.identity, target)); });
}

std::vector<const Pod*> ClusterCache::OwnPods(std::string_view ns, const Selector& selector,
                                              const Ownership& target) const {
  std::vector<const Pod*> pods;
  SelectPods(ns, selector, target, [&](const PodSet& set, bool foreign) {
    if (!foreign) pods.insert(pods.end(), set.pods.begin(), set.pods.end());
  });
  return pods;
}

Subscription ClusterCache::SubscribeToTarget(TargetKey key,
                                             std::function<void(TargetChange)> listener) {
  const auto position = target_listeners_.emplace(key, std::move(listener));
  return OnUnsubscribe([this, position] { target_listeners_.erase(position); });
}

void ClusterCache::NotifyTarget(TargetKey key, TargetChange change) const {
  for (auto [each, end] = target_listeners_.equal_range(key); each != end; ++each)
    each->second(change);
}

}  // namespace ballast::cluster
