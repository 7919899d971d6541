#pragma once

#include "cluster/cluster_cache.h"
#include "scheduling/usage_history.h"

namespace ballast::cluster {

class SchedulingCache;

// The local cluster, and the member clusters that Spreads name. Loop only.
class ClusterSet {
 public:
  struct Options {
    Duration sync_period = std::chrono::seconds{15};
    scheduling::WindowOptions window;
    std::string member_kubeconfig;  // Its contexts are the member clusters.
    kube::Reflector::Mode mode = kube::Reflector::Mode::kListAndWatch;
    std::string pod_selector;
    Duration metrics_timeout = metrics::kDefaultMetricsTimeout;
  };

  // Members get the rate limit, write guard and observer of `client`.
  ClusterSet(kube::Client& client, Options options);
  ~ClusterSet();

  [[nodiscard]] ClusterCache& local() { return local_; }
  [[nodiscard]] Duration sync_period() const { return options_.sync_period; }

  // The cluster of a context in the member kubeconfig, or the local one for the empty name. It is
  // connected on first use, and lasts as long as the set.
  Result<ClusterCache*> Find(const std::string& context);

  // `visit(context, cache)` for the local cluster and each that is connected.
  void ForEach(const auto& visit) {
    visit(std::string_view(), local_);
    for (auto& [context, member] : members_) visit(std::string_view(context), member);
  }

  // It exists, and watches, only for as long as someone holds it.
  [[nodiscard]] std::shared_ptr<SchedulingCache> SchedulingOf(ClusterCache& cluster);

  // As ClusterCache::availability, for any of the clusters.
  [[nodiscard]] const auto& availability() const { return availability_; }

 private:
  using Contexts = std::map<std::string, std::optional<Error>>;

  [[nodiscard]] ClusterCache::Options CacheOptions() const;
  void RelayAvailability(const ClusterCache& cluster);
  Result<ClusterCache*> Connect(const std::string& context);

  Options options_;
  Signal<> availability_;
  ClusterCache local_;
  std::vector<std::unique_ptr<kube::Client>> member_clients_;
  std::map<std::string, ClusterCache> members_;
  std::map<const ClusterCache*, std::weak_ptr<SchedulingCache>> scheduling_;
  // The member kubeconfig's contexts, each with the error of any attempt to connect. It is kept for
  // a while, since Spreads can ask for any number of names at any rate.
  Result<Contexts> contexts_ = Error{};
  Instant contexts_expire_at_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::cluster
