#pragma once

#include "cluster/scale_writer.h"
#include "controller/spread/capacity_estimator.h"
#include "controller/spread/member_client.h"
#include "spread/plan.h"

namespace ballast::controller {

// One member of a Spread: what it holds, what it has room for, and the writes of its count. Loop
// only.
class MemberReconciler {
 public:
  // `spread` is the cached record. It and `ns` must outlive this.
  MemberReconciler(cluster::ClusterSet& clusters, std::string_view ns,
                   const kube::SpreadObject& spread, const SpreadMember& member,
                   std::function<void()> enqueue);
  ~MemberReconciler();

  // Brings `scale` up to date. It fails if another object takes precedence on the target.
  void Refresh();
  // Takes the count in the Spread's status as the last one seen.
  void RestoreCount();
  // Leaves the member alone until the next Refresh.
  void Exclude(std::string why) { scale_ = MemberError{"MemberClaimed", std::move(why)}; }

  // Room and score are measured about once in each sync period.
  spread::MemberState Assess(CapacityEstimator& estimator);

  // Does nothing if that is the count already, or if an earlier write is under way or has just
  // failed. `on_written` gets the count before.
  void Resize(int replicas, std::function<void(int)> on_written);

  [[nodiscard]] const SpreadMember& member() const { return client_.member(); }
  [[nodiscard]] const MemberScale& scale() const { return scale_; }
  [[nodiscard]] bool writing() const { return write_.has_value(); }
  [[nodiscard]] const std::string& write_error() const { return write_error_; }
  // Why its room is unknown; empty if it is known.
  [[nodiscard]] const std::string& unmeasured() const { return unmeasured_; }

 private:
  struct Write {
    int from = 0;
    int to = 0;
    std::function<void(int)> on_written;
  };

  void Attach(cluster::ScaleClient& target);
  void CheckOwnership(cluster::ClusterCache& cluster);
  void Measure(CapacityEstimator& estimator, const Pod* example, int bound);
  void OnScaleOutcome(cluster::ScaleWriter::Outcome outcome, const kube::ApiError& error);

  cluster::ClusterSet& clusters_;
  std::string_view ns_;
  const kube::SpreadObject& spread_;
  std::function<void()> enqueue_;
  MemberClient client_;
  MemberScale scale_;
  std::shared_ptr<cluster::SchedulingCache> scheduling_;  // Null until its cluster is known.
  std::vector<Subscription> subscriptions_;
  int last_count_ = 0;
  std::optional<int> capacity_;  // Its bound pods and its room, which stays true as pods are bound.
  int score_ = spread::MemberCapacity{}.score;
  std::string unmeasured_;
  Instant measured_at_;
  cluster::ScaleWriter writer_;
  std::optional<Write> write_;
  std::string write_error_;
};

}  // namespace ballast::controller
