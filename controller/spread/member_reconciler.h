#pragma once

#include "cluster/owner_index.h"
#include "cluster/scheduling_cache.h"
#include "controller/spread/member_client.h"
#include "spread/capacity.h"
#include "spread/plan.h"

namespace ballast::controller {

// Measures members for one turn of the loop, and indexes each cluster at most once.
class RoomGauge {
 public:
  explicit RoomGauge(rebalancer::ScoreWeights weights) : weights_(weights) {}

  // `pod` must outlive the gauge.
  rebalancer::MemberRoom Measure(const Placement& placement, std::string_view ns, const Pod& pod,
                                 Timestamp now);

 private:
  struct Index {
    Index(const Placement& placement, rebalancer::ScoreWeights weights, Timestamp now);

    std::unique_ptr<Survey> survey;
    rebalancer::Cluster cluster;
    std::vector<std::optional<double>> scores;
  };

  rebalancer::ScoreWeights weights_;
  std::map<const Placement*, Index> indexes_;
};

// One member's place in a Spread: what it holds, what it has room for, and the writes of its count.
// Loop only.
class SpreadSeat {
 public:
  SpreadSeat(Cluster& home, const std::string& ns, const SpreadMember& member,
             std::function<void()> wake);

  // Brings `view`, and with it the rest, up to date. An autoscaler of the target takes precedence.
  void Look(const AutoscalerObjects& local_autoscalers);
  // What it had when it was last seen, by another process.
  void Recall(int count) { last_count_ = count; }
  // Leaves the member alone until the next Look.
  void Bar(std::string_view reason, std::string problem);
  // Room and score are measured about once in each sync period.
  rebalancer::MemberState Assess(RoomGauge& gauge);
  // Does nothing if that is the count already, or if an earlier write is under way or has just
  // failed. `on_written` gets the count before.
  void Resize(int replicas, std::function<void(int)> on_written);

  [[nodiscard]] const SpreadMember& member() const { return link_.member(); }
  [[nodiscard]] const MemberLink::View& view() const { return view_; }
  [[nodiscard]] bool writing() const { return writing_.has_value(); }
  [[nodiscard]] const std::string& write_error() const { return write_error_; }
  // Why its room is unknown; empty if it is known.
  [[nodiscard]] const std::string& unmeasured() const { return unmeasured_; }

 private:
  void Attach(Target& target);
  void CheckAutoscalers(const AutoscalerObjects& autoscalers);
  void Measure(RoomGauge& gauge, const Pod* example, int bound);

  std::string ns_;
  std::function<void()> wake_;
  MemberLink link_;
  MemberLink::View view_;
  std::shared_ptr<Placement> placement_;
  Registration template_need_;
  std::shared_ptr<AutoscalerObjects> remote_autoscalers_;
  int last_count_ = 0;
  std::optional<int> capacity_;  // Its bound pods and its room, which stays true as pods are bound.
  int score_ = rebalancer::MemberRoom{}.score;
  std::string unmeasured_;
  Instant measured_at_;
  std::optional<int> writing_;
  std::string write_error_;
  kube::Backoff backoff_;
  kube::Timer retry_timer_{wake_};
};

}  // namespace ballast::controller
