#include "cluster/cluster_set.h"

#include <fmt/format.h>

#include "cluster/scheduling_cache.h"
#include "kube/config.h"

namespace ballast::cluster {

ClusterSet::ClusterSet(kube::Client& client, Options options)
    : options_(std::move(options)), local_(client, CacheOptions()) {
  RelayAvailability(local_);
}

ClusterSet::~ClusterSet() = default;

// Even when the probe shows no scrapes, reads must come often enough to keep a window unbroken.
ClusterCache::Options ClusterSet::CacheOptions() const {
  return {std::min(options_.sync_period,
                   std::max<Duration>(options_.window.max_gap / 3, std::chrono::seconds{1})),
          options_.mode, options_.pod_selector, options_.metrics_timeout};
}

void ClusterSet::RelayAvailability(const ClusterCache& cluster) {
  subscriptions_.push_back(cluster.availability().Subscribe([this] { availability_.Notify(); }));
}

Result<ClusterCache*> ClusterSet::Find(const std::string& context) {
  if (context.empty()) return &local_;
  if (ClusterCache* known = FindIn(members_, context)) return known;
  const auto unknown = [&](const std::string& why) {
    return Error{fmt::format("cluster \"{}\" is unknown: {}", context, why)};
  };
  if (options_.member_kubeconfig.empty()) return unknown("--member-kubeconfig is not set");
  if (const Instant now = local_.loop().now(); now >= contexts_expire_at_) {
    contexts_expire_at_ = now + std::chrono::seconds{2};
    const auto names = kube::ListContexts(options_.member_kubeconfig);
    if (!names) {
      contexts_ = names.error();
    } else {
      contexts_ = Contexts{};
      for (const std::string& name : *names) contexts_->try_emplace(name);
    }
  }
  if (!contexts_) return unknown(contexts_.error().message);
  std::optional<Error>* failure = FindIn(*contexts_, context);
  if (failure == nullptr) return unknown("--member-kubeconfig has no such context");
  Result<ClusterCache*> member = *failure ? **failure : Connect(context);
  if (member) return member;
  *failure = member.error();
  return unknown(member.error().message);
}

Result<ClusterCache*> ClusterSet::Connect(const std::string& context) {
  auto config = kube::LoadConfig(options_.member_kubeconfig, context, StartingEnvironment());
  if (!config) return config.error();
  auto client = local_.client().ConnectAlike(std::move(*config), context);
  if (!client) return client.error();
  member_clients_.push_back(std::move(*client));
  ClusterCache& member =
      members_.try_emplace(context, *member_clients_.back(), CacheOptions()).first->second;
  RelayAvailability(member);
  return &member;
}

std::shared_ptr<SchedulingCache> ClusterSet::SchedulingOf(ClusterCache& cluster) {
  std::shared_ptr<SchedulingCache> cache = scheduling_[&cluster].lock();
  if (!cache)
    scheduling_[&cluster] = cache = std::make_shared<SchedulingCache>(cluster, options_.window);
  return cache;
}

}  // namespace ballast::cluster
