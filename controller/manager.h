#pragma once

#include "controller/autoscaler/autoscaler_controller.h"
#include "controller/leadership/coordinator.h"
#include "controller/rebalancer/rebalance_controller.h"
#include "controller/spread/spread_controller.h"

namespace ballast::controller {

// The running product: the caches, the controllers, and the Lease that lets them write. Loop only.
class Manager {
 public:
  struct Options {
    AutoscalerController::Options autoscalers;
    cluster::ClusterSet::Options clusters;
    SpreadController::Options spreads;
    std::optional<RebalanceController::Options> rebalancer;
    std::optional<kube::LeaseSettings> lease;
    double status_refreshes_per_second = 5;
  };

  // The client and the source must outlive it.
  Manager(kube::Client& client, metrics::Source& metrics, const Options& options);
  ~Manager();

  // Lets the writes that are under way end, then releases the Lease.
  void Stop(std::function<void()> on_stopped);

  // One line for each cache that has yet to be listed. Empty for good once all have been.
  [[nodiscard]] std::string Unready();

  [[nodiscard]] bool leading() const { return !coordinator_ || coordinator_->MayWrite(); }
  // Those that its options call for.
  [[nodiscard]] Duties duties() const { return duties_; }
  // Null without leader election.
  [[nodiscard]] const Coordinator* coordinator() const {
    return coordinator_ ? &*coordinator_ : nullptr;
  }
  [[nodiscard]] cluster::ClusterSet& clusters() { return clusters_; }
  [[nodiscard]] cluster::ClusterCache& cluster() { return clusters_.local(); }
  [[nodiscard]] const AutoscalerController& autoscalers() const { return autoscalers_; }
  // Null if it is off.
  [[nodiscard]] const RebalanceController* rebalancer() const { return rebalancer_.get(); }
  [[nodiscard]] const Telemetry& telemetry() const { return telemetry_; }

 private:
  void SetLeadership(Duty duty, const Leadership& leadership);
  void ContinueStopping();

  Telemetry telemetry_;
  cluster::ClusterSet clusters_;
  StatusQueue statuses_;
  std::unique_ptr<RebalanceController> rebalancer_;
  AutoscalerController autoscalers_;
  SpreadController spreads_;
  std::vector<Controller*> controllers_;
  Duties duties_;
  std::optional<Coordinator> coordinator_;
  bool was_ready_ = false;
  std::function<void()> on_stopped_;
  Instant stop_began_;
  Timer stop_timer_;
};

}  // namespace ballast::controller
