#pragma once

#include "cluster/owner_index.h"
#include "cluster/scheduling_cache.h"
#include "controller/spread/member_client.h"
#include "spread/capacity.h"
#include "spread/plan.h"

namespace ballast::controller {

// Measures members for one turn of the loop, and indexes each cluster at most once.
class CapacityEstimator {
 public:
  explicit CapacityEstimator(scheduling::ScoreWeights weights) : weights_(weights) {}

  // `pod` must outlive the gauge.
  spread::MemberCapacity Measure(const SchedulingCache& placement, std::string_view ns,
                                 const Pod& pod, Timestamp now);

 private:
  struct Index {
    Index(const SchedulingCache& placement, scheduling::ScoreWeights weights, Timestamp now);

    std::unique_ptr<OwnedSnapshot> owned;
    scheduling::NodeIndex cluster;
    std::vector<std::optional<double>> scores;
  };

  scheduling::ScoreWeights weights_;
  std::map<const SchedulingCache*, Index> indexes_;
};

// One member's place in a Spread: what it holds, what it has room for, and the writes of its count.
// Loop only.
class MemberReconciler {
 public:
  MemberReconciler(ClusterCache& home, const std::string& ns, const SpreadMember& member,
                   std::function<void()> enqueue);

  // Brings `view`, and with it the rest, up to date. An autoscaler of the target takes precedence.
  void Get(const AutoscalerObjects& local_autoscalers);
  // What it had when it was last seen, by another process.
  void Recall(int count) { last_count_ = count; }
  // Leaves the member alone until the next Get.
  void Bar(std::string_view reason, std::string problem);
  // Room and score are measured about once in each sync period.
  spread::MemberState Assess(CapacityEstimator& estimator);
  // Does nothing if that is the count already, or if an earlier write is under way or has just
  // failed. `on_written` gets the count before.
  void Resize(int replicas, std::function<void(int)> on_written);

  [[nodiscard]] const SpreadMember& member() const { return client_.member(); }
  [[nodiscard]] const MemberClient::View& view() const { return view_; }
  [[nodiscard]] bool writing() const { return writing_.has_value(); }
  [[nodiscard]] const std::string& write_error() const { return write_error_; }
  // Why its room is unknown; empty if it is known.
  [[nodiscard]] const std::string& unmeasured() const { return unmeasured_; }

 private:
  void Attach(ScaleClient& target);
  void CheckAutoscalers(const AutoscalerObjects& autoscalers);
  void Measure(CapacityEstimator& estimator, const Pod* example, int bound);

  std::string ns_;
  std::function<void()> enqueue_;
  MemberClient client_;
  MemberClient::View view_;
  std::shared_ptr<SchedulingCache> scheduling_;
  Subscription template_need_;
  std::shared_ptr<AutoscalerObjects> remote_autoscalers_;
  int last_count_ = 0;
  std::optional<int> capacity_;  // Its bound pods and its room, which stays true as pods are bound.
  int score_ = spread::MemberCapacity{}.score;
  std::string unmeasured_;
  Instant measured_at_;
  std::optional<int> writing_;
  std::string write_error_;
  Backoff backoff_;
  Timer retry_timer_{enqueue_};
};

}  // namespace ballast::controller
