#pragma once

#include "controller/spread/member_reconciler.h"
#include "kube/event_recorder.h"

namespace ballast::controller {

// What all Spreads share.
struct SpreadContext {
  ClusterCache& cluster;
  const AutoscalerObjects& autoscalers;
  spread::SpreadOptions options;
  kube::EventRecorder events;
  std::multimap<std::string, const kube::SpreadObject*> claims;  // By cluster and target.
};

// The loop of one Spread. It lasts as long as the object's UID. Loop only.
class SpreadReconciler {
 public:
  // `enqueue` asks for a pass.
  SpreadReconciler(SpreadContext& context, std::string_view ns, const kube::SpreadObject& object,
                   std::function<void()> enqueue);

  // Takes up the spec's members; again after each change of spec.
  void OnSpecChanged();
  // Someone else may have acted on this Spread.
  void Reset();
  void Reconcile(CapacityEstimator& estimator);

  [[nodiscard]] bool writing() const;

 private:
  // False while first answers are awaited.
  bool GetMembers();
  void Recall(MemberReconciler& member_reconciler) const;
  void Apply(const spread::SpreadPlan& plan);
  void Report(const spread::SpreadPlan& plan, std::span<const spread::MemberState> states);
  void Judge(Conditions& conditions, const spread::SpreadPlan& plan);
  void SetCondition(Conditions& conditions, std::string_view type, bool status,
                    std::string_view reason, const std::string& message);
  void RecordEvent(kube::EventType type, std::string_view reason, const std::string& message);
  [[nodiscard]] std::string ClaimOf(const SpreadMember& member) const;

  SpreadContext& context_;
  std::string ns_;
  const kube::SpreadObject& object_;
  std::function<void()> enqueue_;
  std::vector<std::unique_ptr<MemberReconciler>> members_;  // In the spec's order.
  std::vector<Subscription> claims_;
  spread::SpreadMemory memory_;

  kube::StatusPatcher patcher_;
  Timer recheck_timer_{enqueue_};
};

}  // namespace ballast::controller
