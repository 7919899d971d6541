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

class Rebalancing;

// Why a pass cannot go on, as a false condition and a warning event of the same reason.
struct Obstacle {
  std::string_view condition;
  std::string_view reason;
  std::string message;
};

// The inputs of one pass. One is reused for all passes, so that none allocates for each pod.
struct Gathered {
  [[nodiscard]] std::span<const Reading> readings() const {
    return std::span(buffers).first(reading_count);
  }

  const kube::Scale* scale = nullptr;
  recommender::Workload workload;
  std::optional<Obstacle> pods_unknown;  // Why, if the workload says so.
  std::vector<const Pod*> pods;
  std::vector<Reading> buffers;
  std::size_t reading_count = 0;
};

// What all gatherers share.
struct Sources {
  Cluster& cluster;
  AutoscalerObjects& objects;
  const metrics::Prometheus& prometheus;
  Claims claims;
  metrics::QueryPool queries;
  Gathered gathered;
  const Rebalancing* rebalancing = nullptr;
};

// Collects from the caches what the recommender needs for one autoscaler with one spec, and keeps
// those caches in demand. Loop only.
class Gatherer {
 public:
  struct Loading {};
  using Outcome = std::variant<const Gathered*, Obstacle, Loading>;

  // `wake` asks for a pass, because something that one may be waiting for has come.
  Gatherer(Sources& sources, std::string_view ns, CachedAutoscaler autoscaler,
           std::function<void()> wake);

  // The result is valid until the next gathering by anyone.
  Outcome Gather(const recommender::History& history, const recommender::Rules& rules,
                 Timestamp now);

  // Call before removing replicas. False if pods are being marked first; a wake then follows.
  bool PrepareRemoval(const Gathered& gathered, int removals);

  // Stops asking adapters until the next gathering.
  void Rest() { subscriptions_.clear(); }

  // Whether the resource metrics differ from those last gathered.
  [[nodiscard]] bool HasNewUsage() const;
  [[nodiscard]] bool uses_usage() const { return usage_need_ != nullptr; }
  [[nodiscard]] Target& target() { return target_; }

 private:
  // The pods of one workload, as a range of those gathered.
  struct Part {
    Cluster* cluster;
    const Selector* selector;
    std::size_t first;
    std::size_t end;
  };

  [[nodiscard]] const AutoscalerSpec& spec() const { return autoscaler_.object->spec; }
  [[nodiscard]] std::optional<Outcome> CheckRivals(Gathered& out) const;
  [[nodiscard]] ReadingId LatestUsage() const;
  void SetAsideReplacements(Gathered& out) const;
  void UpdateClaim(const kube::Scale* scale);
  void OnTargetNews(Target::News news);
  // These return false while something is loading.
  bool GatherPool(Gathered& out, std::vector<Part>& parts);
  bool GatherPods(Gathered& out, Target& target, const kube::Scale& scale,
                  std::vector<Part>& parts);
  bool GatherReadings(Gathered& out, std::span<const Part> parts, const recommender::Rules& rules);
  bool ReadUsage(Gathered& out, Reading& reading, const MetricSpec& metric, const Part& part,
                 const recommender::Rules& rules);
  bool ReadQuery(Gathered& out, Reading& reading, const MetricSpec& metric, const Part& part,
                 std::size_t slot, Duration period);

  Sources& sources_;
  std::string_view ns_;
  CachedAutoscaler autoscaler_;
  std::function<void()> wake_;
  Target target_;
  std::unique_ptr<SpreadPool> pool_;  // If the target is a Spread.
  std::unique_ptr<DeletionCosts> deletion_costs_;
  Registration pods_need_;
  Registration owners_need_;
  Registration usage_need_;
  Claim claim_;
  Registration claiming_;
  ReadingId usage_seen_{};
  std::vector<std::unique_ptr<metrics::QueryPool::Subscription>> subscriptions_;
};

}  // namespace ballast::controller
