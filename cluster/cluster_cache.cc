#include "cluster/cluster_cache.h"

#include <fmt/core.h>

#include "cluster/owner_index.h"
#include "cluster/scheduling_cache.h"

namespace ballast::controller {
namespace {

struct KindNames {
  const char* group;
  const char* kind;
  const char* plural;
};

constexpr auto kBuiltInKinds = std::to_array<KindNames>({
    {"apps", "Deployment", "deployments"},
    {"apps", "StatefulSet", "statefulsets"},
    {"apps", "ReplicaSet", "replicasets"},
    {"", "ReplicationController", "replicationcontrollers"},
});

kube::WatchSpec Narrowed(kube::WatchSpec spec, const std::string& selector, bool metadata_only) {
  spec.label_selector = selector;
  spec.metadata_only = metadata_only;
  return spec;
}

// Even when the probe tells nothing, reads must come often enough to keep a window unbroken.
Duration UsagePeriod(const ClusterCache::Options& options) {
  return std::min(options.sync_period,
                  std::max<Duration>(options.window.max_gap / 3, std::chrono::seconds{1}));
}

bool SameSelector(const kube::Scale& left, const kube::Scale& right) {
  return left.selector && right.selector ? *left.selector == *right.selector
                                         : !left.selector == !right.selector;
}

}  // namespace

std::optional<BuiltInKind> BuiltInKindOf(std::string_view group, std::string_view kind) {
  for (std::size_t i = 0; i < kBuiltInKinds.size(); ++i) {
    if (kBuiltInKinds[i].kind == kind && kBuiltInKinds[i].group == group)
      return static_cast<BuiltInKind>(i);
  }
  return std::nullopt;
}

std::string TargetKey(std::string_view ns, std::string_view group, std::string_view kind,
                      std::string_view name) {
  return fmt::format("{}/{}/{}.{}", ns, name, kind, group);
}

struct ClusterCache::Remote {
  Remote(std::unique_ptr<kube::Client> connected, const Options& options)
      : client(std::move(connected)), cluster(*client, options) {}

  std::unique_ptr<kube::Client> client;
  ClusterCache cluster;
  std::vector<Subscription> relays;
};

ClusterCache::ClusterCache(kube::Client& client, Options options)
    : client_(client),
      options_(std::move(options)),
      discovery_(client, std::cref(on_availability)),
      pods_(
          client, Narrowed(WatchSpecOf({"", "v1", "pods"}), options_.pod_selector, false),
          [this](JsonView pod) { return pod_decoder_.Decode(pod); },
          [this](std::string_view ns, const Pod* before, const Pod* after) {
            pod_index_.Update(ns, before, after);
            on_pod(ns, before, after);
          },
          std::cref(on_availability)),
      replica_sets_(
          client, Narrowed(WatchSpecOf({"apps", "v1", "replicasets"}), options_.pod_selector, true),
          kube::DecodeMeta, [](auto... /*change*/) {}, std::cref(on_availability)),
      usage_(client, {UsagePeriod(options_), options_.pod_selector}, std::cref(on_usage_read),
             std::cref(on_node_usage_read)),
      spreads_(client, OptionalKind(kube::kSpreads), kube::DecodeSpread, std::cref(on_spread),
               std::cref(on_availability)) {}

ClusterCache::~ClusterCache() = default;

kube::WatchSpec ClusterCache::OptionalKind(kube::Resource resource) const {
  kube::WatchSpec spec = WatchSpecOf(std::move(resource));
  spec.may_be_absent = true;
  return spec;
}

std::shared_ptr<SchedulingCache> ClusterCache::SharePlacement() {
  std::shared_ptr<SchedulingCache> placement = scheduling_.lock();
  if (!placement) scheduling_ = placement = std::make_shared<SchedulingCache>(*this);
  return placement;
}

std::shared_ptr<AutoscalerObjects> ClusterCache::ShareAutoscalers(const std::string& ns) {
  std::shared_ptr<AutoscalerObjects> objects = autoscalers_[ns].lock();
  if (!objects) autoscalers_[ns] = objects = std::make_shared<AutoscalerObjects>(*this, ns);
  return objects;
}

void ClusterCache::KeepPlacementOfPods(bool keep) {
  pod_decoder_.KeepSchedulingFields(keep);
  if (keep) pods_.watches.Reload();
}

Result<ClusterCache*> ClusterCache::Member(const std::string& context) {
  if (context.empty()) return this;
  if (const auto* known = kube::FindIn(members_, context)) return &(*known)->cluster;
  const auto unknown = [&](const std::string& why) {
    return Error{fmt::format("cluster \"{}\" is unknown: {}", context, why)};
  };
  if (options_.member_kubeconfig.empty()) return unknown("--member-kubeconfig is not set");
  Result<kube::Config> config =
      kube::LoadConfig(options_.member_kubeconfig, context, kube::StartingEnvironment());
  if (!config) return unknown(config.error().message);
  auto client = kube::Client::Connect(std::move(*config), options_.member_rate_limit);
  if (!client) return unknown(client.error().message);
  options_.prepare_member(**client);
  Remote& remote = *(members_[context] = std::make_unique<Remote>(std::move(*client), options_));
  remote.relays = {remote.cluster.on_availability.Subscribe(std::cref(on_availability)),
                   remote.cluster.on_usage_read.Subscribe(std::cref(on_usage_read))};
  return &remote.cluster;
}

kube::WatchSpec ClusterCache::WatchSpecOf(kube::Resource resource) const {
  return {.resource = std::move(resource), .list_only = options_.look_once};
}

DemandedCache<kube::Scale>& ClusterCache::Workloads(BuiltInKind kind) {
  if (auto* cache = kube::FindIn(workloads_, kind)) return *cache;
  const KindNames& names = kBuiltInKinds.at(static_cast<std::size_t>(kind));
  const auto on_change = [this, &names](std::string_view ns, const kube::Scale* before,
                                        const kube::Scale* after) {
    NotifyTarget(TargetKey(ns, names.group, names.kind, (after != nullptr ? after : before)->name),
                 before == nullptr || after == nullptr || before->uid != after->uid ||
                     !SameSelector(*before, *after));
  };
  return workloads_
      .try_emplace(kind, client_, WatchSpecOf({names.group, "v1", names.plural}),
                   kind == BuiltInKind::kReplicationController ? kube::DecodeReplicationController
                                                               : kube::DecodeWorkload,
                   on_change, std::cref(on_availability))
      .first->second;
}

DemandedCache<kube::ObjectMeta>& ClusterCache::Versions(const kube::Resource& resource,
                                                        std::string_view kind) {
  const auto on_change = [this, group = resource.group, kind = std::string(kind)](
                             std::string_view ns, const kube::ObjectMeta* before,
                             const kube::ObjectMeta* after) {
    NotifyTarget(TargetKey(ns, group, kind, (after != nullptr ? after : before)->name),
                 before == nullptr || after == nullptr || before->uid != after->uid);
  };
  return versions_
      .try_emplace(resource.Path(""), client_, Narrowed(WatchSpecOf(resource), "", true),
                   kube::DecodeMeta, on_change, std::cref(on_availability))
      .first->second;
}

bool ClusterCache::IsForeign(std::string_view ns, const PodIdentity& pods,
                             const Ownership& target) const {
  if (!target.kind || !pods.owner || pods.owner->uid == target.uid) return false;
  if (target.kind != BuiltInKind::kDeployment ||
      BuiltInKindOf(pods.owner->group, pods.owner->kind) != BuiltInKind::kReplicaSet) {
    return true;
  }
  // A ReplicaSet that we have not seen yet proves nothing.
  const kube::ObjectMeta* set = replica_sets_.store.Find(ns, pods.owner->name);
  return set != nullptr && set->uid == pods.owner->uid && set->controller_uid != target.uid;
}

Subscription ClusterCache::ListenToTarget(const std::string& key,
                                          std::function<void(bool rebound)> listener) {
  const auto position = target_listeners_.emplace(HashName(key), std::move(listener));
  return OnUnsubscribe([this, position] { target_listeners_.erase(position); });
}

void ClusterCache::NotifyTarget(const std::string& key, bool rebound) const {
  for (auto [each, end] = target_listeners_.equal_range(HashName(key)); each != end; ++each)
    each->second(rebound);
}

void ClusterCache::ForEachWatchSet(const std::function<void(const kube::WatchSet&)>& visit) const {
  visit(spreads_.watches);
  visit(pods_.watches);
  visit(replica_sets_.watches);
  for (const auto& [kind, cache] : workloads_) visit(cache.watches);
}

}  // namespace ballast::controller
