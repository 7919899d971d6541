#pragma once

#include "controller/json_status.h"
#include "controller/spread/member_reconciler.h"
#include "kube/event_recorder.h"

namespace ballast::controller {

// What all Spreads share.
struct SpreadContext {
  cluster::ClusterSet& clusters;
  StatusQueue& statuses;
  spread::SpreadOptions options;
  kube::EventRecorder events;
};

// Reconciles one Spread. It lasts as long as the object's UID. Loop only.
class SpreadReconciler {
 public:
  // `object` is the cached record. `enqueue` asks for a reconcile.
  SpreadReconciler(SpreadContext& context, std::string_view ns, const kube::SpreadObject& object,
                   std::function<void()> enqueue);

  // Call it once at the start too.
  void OnSpecChanged();
  // Someone else may have acted on this Spread.
  void Reset();
  // False if first answers are still awaited, and so nothing was decided.
  bool Reconcile(CapacityEstimator& estimator);

  [[nodiscard]] const std::string& ns() const { return ns_; }
  [[nodiscard]] bool writing() const;

 private:
  bool RefreshMembers();
  void Apply(const spread::SpreadPlan& plan);
  void Report(const spread::SpreadPlan& plan, std::span<const spread::MemberState> states);
  void ReportInvalid();
  void SetConditions(Conditions& conditions, const spread::SpreadPlan& plan);
  void SetCondition(Conditions& conditions, std::string_view type, bool status,
                    std::string_view reason, const std::string& message);
  void RecordEvent(kube::EventType type, std::string_view reason, const std::string& message);

  SpreadContext& context_;
  std::string ns_;
  const kube::SpreadObject& object_;
  std::function<void()> enqueue_;
  std::vector<std::unique_ptr<MemberReconciler>> members_;  // In the spec's order.
  spread::SpreadHistory history_;
  JsonStatus status_;
  Timer recheck_timer_{context_.clusters.local().loop(), enqueue_};
};

}  // namespace ballast::controller
