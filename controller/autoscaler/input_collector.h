#pragma once

#include <variant>

#include "cluster/owner_index.h"
#include "cluster/scale_client.h"
#include "cluster/selector_index.h"
#include "controller/rebalancer/deletion_costs.h"
#include "controller/spread/spread_pod_source.h"
#include "metrics/prometheus/prometheus_source.h"
#include "metrics/query_pool.h"
#include "recommender/recommend.h"

namespace ballast::controller {

class RebalanceController;

// Why a pass cannot go on, as a false condition and a warning event of the same reason.
struct BlockedCondition {
  std::string_view condition;
  std::string_view reason;
  std::string message;
};

// The inputs of one pass. One is reused for all passes, so that none allocates for each pod.
struct Inputs {
  [[nodiscard]] std::span<const Reading> readings() const {
    return std::span(buffers).first(reading_count);
  }

  const kube::Scale* scale = nullptr;
  recommender::Workload workload;
  std::optional<BlockedCondition> pods_unknown;  // Why, if the workload says so.
  std::vector<const Pod*> pods;
  std::vector<Reading> buffers;
  std::size_t reading_count = 0;
};

// What all gatherers share.
struct Sources {
  ClusterCache& cluster;
  AutoscalerObjects& objects;
  const metrics::Prometheus& prometheus;
  SelectorIndex claims;
  metrics::QueryPool queries;
  Inputs inputs;
  const RebalanceController* rebalancing = nullptr;
};

// Collects from the caches what the recommender needs for one autoscaler with one spec, and keeps
// those caches in demand. Loop only.
class InputCollector {
 public:
  struct Loading {};
  using Outcome = std::variant<const Inputs*, BlockedCondition, Loading>;

  // `enqueue` asks for a pass, because something that one may be waiting for has come.
  InputCollector(Sources& sources, std::string_view ns, CachedAutoscaler autoscaler,
                 std::function<void()> enqueue);

  // The result is valid until the next gathering by anyone.
  Outcome Collect(const recommender::History& history, const recommender::Rules& rules,
                  Timestamp now);

  // Call before removing replicas. False if pods are being marked first; a wake then follows.
  bool PrepareRemoval(const Inputs& inputs, int removals);

  // Stops asking adapters until the next gathering.
  void Suspend() { subscriptions_.clear(); }

  // Whether the resource metrics differ from those last gathered.
  [[nodiscard]] bool HasNewUsage() const;
  [[nodiscard]] bool uses_usage() const { return usage_need_ != nullptr; }
  [[nodiscard]] ScaleClient& target() { return target_; }

 private:
  // The pods of one workload, as a range of those gathered.
  struct Part {
    ClusterCache* cluster;
    const Selector* selector;
    std::size_t first;
    std::size_t end;
  };

  [[nodiscard]] const AutoscalerSpec& spec() const { return autoscaler_.object->spec; }
  [[nodiscard]] std::optional<Outcome> CheckRivals(Inputs& out) const;
  [[nodiscard]] ReadingId LatestUsage() const;
  void SetAsideReplacements(Inputs& out) const;
  void UpdateClaim(const kube::Scale* scale);
  void OnTargetNews(ScaleClient::News news);
  // These return false while something is loading.
  bool GatherPool(Inputs& out, std::vector<Part>& parts);
  bool GatherPods(Inputs& out, ScaleClient& target, const kube::Scale& scale,
                  std::vector<Part>& parts);
  bool GatherReadings(Inputs& out, std::span<const Part> parts, const recommender::Rules& rules);
  bool ReadUsage(Inputs& out, Reading& reading, const MetricSpec& metric, const Part& part,
                 const recommender::Rules& rules);
  bool ReadQuery(Inputs& out, Reading& reading, const MetricSpec& metric, const Part& part,
                 std::size_t slot, Duration period);

  Sources& sources_;
  std::string_view ns_;
  CachedAutoscaler autoscaler_;
  std::function<void()> enqueue_;
  ScaleClient target_;
  std::unique_ptr<SpreadPodSource> pool_;  // If the target is a Spread.
  std::unique_ptr<DeletionCosts> deletion_costs_;
  Subscription pods_need_;
  Subscription owners_need_;
  Subscription usage_need_;
  Claim claim_;
  Subscription claiming_;
  ReadingId usage_seen_{};
  std::vector<std::unique_ptr<metrics::QueryPool::QuerySubscription>> subscriptions_;
};

}  // namespace ballast::controller
