#pragma once

#include "controller/autoscaler/autoscaler_controller.h"
#include "controller/rebalancer/rebalance_controller.h"
#include "controller/spread/spread_controller.h"
#include "kube/leader_election.h"

namespace ballast::controller {

// The servers that we talk to.
struct Connections {
  std::unique_ptr<kube::Client> cluster;
  metrics::Prometheus prometheus;
};

// The running product: its caches and loops, and the Lease that lets them write. Loop only.
class Manager {
 public:
  struct Options {
    AutoscalerController::Options autoscaling;
    ClusterCache::Options cluster;
    SpreadController::Options spreading;
    std::optional<RebalanceController::Options> rebalancing;
    std::optional<kube::LeaseSettings> lease;
  };

  Manager(Connections connections, const Options& options);

  // Lets the writes that are under way end, then frees the Lease.
  void Stop(std::function<void()> on_stopped);

  // What has yet to be listed; empty once every cache in use has been.
  [[nodiscard]] std::string Unready();
  [[nodiscard]] bool leading() const { return !election_ || election_->IsLeader(); }

  void ForEachWatchSet(const std::function<void(const kube::WatchSet&)>& visit);
  [[nodiscard]] ClusterCache& cluster() { return cluster_; }
  [[nodiscard]] AutoscalerController& autoscaling() { return autoscaling_; }
  // Null if it is off.
  [[nodiscard]] const RebalanceController* rebalancing() const { return rebalancing_.get(); }
  [[nodiscard]] const Telemetry& telemetry() const { return telemetry_; }

 private:
  void OnLeadership(kube::LeaderElection::Change change);
  void ContinueStopping();
  [[nodiscard]] ClusterCache::Options WithMembersPrepared(ClusterCache::Options options);
  void Prepare(kube::Client& client);

  bool dry_run_;
  Telemetry telemetry_;
  Connections connections_;
  kube::Client* client_;
  ClusterCache cluster_;
  AutoscalerController autoscaling_;
  SpreadController spreading_;
  std::unique_ptr<RebalanceController> rebalancing_;
  std::optional<kube::LeaderElection> election_;
  bool was_ready_ = false;
  std::function<void()> on_stopped_;
  Instant stop_deadline_;
  Timer stop_timer_{[this] { ContinueStopping(); }};
};

}  // namespace ballast::controller
