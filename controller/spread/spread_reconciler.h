#pragma once

#include "controller/spread/member_reconciler.h"
#include "kube/event_recorder.h"

namespace ballast::controller {

// What all Spreads share.
struct SpreadContext {
  Cluster& cluster;
  const AutoscalerObjects& autoscalers;
  rebalancer::SpreadOptions options;
  kube::EventRecorder events;
  std::multimap<std::string, const kube::SpreadObject*> claims;  // By cluster and target.
};

// The loop of one Spread. It lasts as long as the object's UID. Loop only.
class SpreadReconciler {
 public:
  // `wake` asks for a pass.
  SpreadReconciler(SpreadContext& context, std::string_view ns, const kube::SpreadObject& object,
                   std::function<void()> wake);

  // Takes up the spec's members; again after each change of spec.
  void Bind();
  // Someone else may have acted on this Spread.
  void Reset();
  void Pass(RoomGauge& gauge);

  [[nodiscard]] bool writing() const;

 private:
  // False while first answers are awaited.
  bool LookAtMembers();
  void Recall(SpreadSeat& seat) const;
  void Apply(const rebalancer::SpreadPlan& plan);
  void Report(const rebalancer::SpreadPlan& plan, std::span<const rebalancer::MemberState> states);
  void Judge(Conditions& conditions, const rebalancer::SpreadPlan& plan);
  void SetCondition(Conditions& conditions, std::string_view type, bool status,
                    std::string_view reason, const std::string& message);
  void RecordEvent(kube::EventType type, std::string_view reason, const std::string& message);
  [[nodiscard]] std::string ClaimOf(const SpreadMember& member) const;

  SpreadContext& context_;
  std::string ns_;
  const kube::SpreadObject& object_;
  std::function<void()> wake_;
  std::vector<std::unique_ptr<SpreadSeat>> seats_;  // In the spec's order.
  std::vector<Registration> claims_;
  rebalancer::SpreadMemory memory_;

  kube::StatusPatcher patcher_;
  kube::Timer recheck_timer_{wake_};
};

}  // namespace ballast::controller
