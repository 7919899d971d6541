#pragma once

#include <mutex>

#include "controller/rebalancer/evictor.h"
#include "controller/rebalancer/node_slos.h"
#include "controller/rebalancer/taint_writer.h"
#include "rebalancer/node_load_snapshot.h"
#include "rebalancer/plan.h"

namespace ballast::controller {

// The rebalancer's loop: plan, steer, evict. Loop only, but for `loads`.
class RebalanceController {
 public:
  struct Options {
    bool evict = false;  // Otherwise it plans, and writes nothing.
    bool serves_extender = false;
    Duration interval = std::chrono::minutes{1};
    rebalancer::Policy policy;
    rebalancer::Options planning;
  };

  RebalanceController(ClusterCache& cluster, Telemetry& telemetry, Options options);

  void SetLeading(bool leading);
  // Evicts no more, and removes our taints.
  void Stop();
  [[nodiscard]] bool writing() const {
    return (!taints_.settled() && !taints_.failing()) || !evictor_.idle();
  }

  // Null while the caches cannot be trusted. Safe on any thread.
  [[nodiscard]] std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads() const;
  [[nodiscard]] const rebalancer::Plan& plan() const { return plan_; }
  [[nodiscard]] const Evictor& evictor() const { return evictor_; }
  [[nodiscard]] const TaintWriter& taints() const { return taints_; }
  [[nodiscard]] bool acting() const { return options_.evict && leading_ && !stopping_; }

  void ForEachWatchSet(const std::function<void(const kube::WatchSet&)>& visit) const;

  // With why no plan could be made, or else the empty text.
  Signal<const std::string&> on_pass;

 private:
  void EnqueueAfter(Duration delay);
  void OnPod(const Pod* before, const Pod* after);
  void Reconcile();
  void Suspend(const std::string& problem);
  [[nodiscard]] bool NeedsPlan(const scheduling::Snapshot& nodes,
                               const rebalancer::Context& context) const;
  void Act(const scheduling::Snapshot& snapshot, const rebalancer::Context& context);
  void Announce(const rebalancer::Plan& plan);
  void Post(std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads);
  [[nodiscard]] rebalancer::WorkloadSet ChangingWorkloads() const;

  ClusterCache& cluster_;
  Options options_;
  std::shared_ptr<SchedulingCache> scheduling_;
  NodeSlos slos_;
  Evictor evictor_;
  TaintWriter taints_;
  rebalancer::Plan plan_;
  Instant planned_at_;
  Instant evicts_from_;
  Timestamp led_since_;
  Instant rests_until_;
  std::string problem_;
  bool leading_ = false;
  bool stopping_ = false;
  mutable std::mutex loads_mutex_;
  std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads_;
  Timer timer_{[this] { Reconcile(); }};
  std::vector<Subscription> subscriptions_;
};

// Such as "3 pods: it is its workload's last ready replica; 1 pod: ...".
[[nodiscard]] std::string DescribeSkipReasons(const rebalancer::NodeReport& node);

}  // namespace ballast::controller
