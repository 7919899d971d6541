#pragma once

#include <mutex>

#include "cluster/cluster_set.h"
#include "controller/interfaces.h"
#include "controller/json_status.h"
#include "controller/rebalancer/evictor.h"
#include "controller/rebalancer/plan_inputs.h"
#include "controller/rebalancer/taint_writer.h"
#include "rebalancer/node_load_snapshot.h"
#include "runtime/reconcile_loop.h"

namespace ballast::controller {

// Moves pods off hot nodes: plan, taint, evict. A standby plans too, for the scheduler extender.
// Plans are made on another thread, from a copy. Loop only, but for `loads`.
class RebalanceController final : public Controller, public PodMover {
 public:
  struct Options {
    bool evict = false;  // Otherwise it plans, and writes nothing.
    bool serves_extender = false;
    Duration interval = std::chrono::minutes{1};
    rebalancer::Policy policy;
    rebalancer::Options planning;
  };

  RebalanceController(cluster::ClusterSet& clusters, StatusQueue& statuses, Telemetry& telemetry,
                      Options options);
  ~RebalanceController() override;

  void SetLeadership(Duty duty, const Leadership& leadership) override;
  // Also removes our taints.
  void Stop() override;
  [[nodiscard]] PendingWrites pending_writes() const override {
    return {.cleanup = (!taints_.settled() && !taints_.failing()) || !evictor_.idle()};
  }

  [[nodiscard]] std::vector<std::size_t> WarmingReplacements(
      std::span<const Pod* const> pods) const override;
  [[nodiscard]] Subscription SetDeletionCosts(const cluster::ScaleClient& target,
                                              const kube::Scale& scale, int removals,
                                              const std::function<void()>& on_done) const override;

  // Null while the caches cannot be trusted. Safe on any thread.
  [[nodiscard]] std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads() const;

  [[nodiscard]] const rebalancer::Plan& plan() const { return plan_; }
  [[nodiscard]] const Evictor& evictor() const { return evictor_; }
  [[nodiscard]] const TaintWriter& taints() const { return taints_; }

 private:
  struct Planning;

  [[nodiscard]] bool acting() const { return options_.evict && leading_ && loop_.active(); }

  void OnNodeSlo(const kube::NodeSloObject* before, const kube::NodeSloObject* after);
  void Reconcile();
  void Suspend(const Error& cause);
  [[nodiscard]] bool NeedsPlan(const scheduling::Snapshot& nodes,
                               const rebalancer::Context& context) const;
  void Replan(const rebalancer::Context& context);
  void OnPlanned();
  // Any plan under way rests on something that no longer holds.
  void Invalidate();
  void Act(const scheduling::Snapshot& snapshot, const rebalancer::Context& context);
  void PublishLoads(std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads);

  cluster::ClusterCache& cluster_;
  StatusQueue& statuses_;
  Telemetry& telemetry_;
  Options options_;
  ReconcileLoop loop_{cluster_.loop(), [this] { Reconcile(); }};
  PlanInputs inputs_;
  std::map<std::string, JsonStatus> slo_statuses_;
  Evictor evictor_;
  TaintWriter taints_;
  rebalancer::Plan plan_;
  Instant planned_at_;
  Instant evicts_from_;
  Timestamp led_since_;
  bool leading_ = false;
  bool suspended_ = false;
  mutable std::mutex loads_mutex_;
  std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads_;
  std::unique_ptr<Planning> planning_;
  Subscription planning_thread_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::controller
