#include "controller/manager.h"

namespace ballast::controller {

Manager::Manager(Connections connections, const Options& options)
    : dry_run_(options.autoscaling.dry_run),
      connections_(std::move(connections)),
      client_(connections_.cluster.get()),
      cluster_(*client_, WithMembersPrepared(options.cluster)),
      autoscaling_(cluster_, telemetry_, connections_.prometheus, options.autoscaling),
      spreading_(cluster_, autoscaling_.objects(), options.autoscaling.scope, options.spreading) {
  Prepare(*client_);
  if (options.rebalancing) {
    rebalancing_ =
        std::make_unique<RebalanceController>(cluster_, telemetry_, *options.rebalancing);
    autoscaling_.context().sources.rebalancing = rebalancing_.get();
  }
  if (options.lease && !dry_run_) {
    election_.emplace(*client_, *options.lease, [this](auto change) { OnLeadership(change); });
  } else {
    OnLeadership(kube::LeaderElection::Change::kGained);
  }
}

ClusterCache::Options Manager::WithMembersPrepared(ClusterCache::Options options) {
  options.prepare_member = [this](kube::Client& client) { Prepare(client); };
  return options;
}

void Manager::Prepare(kube::Client& client) {
  client.Observe([this](const kube::Request& request, int status) {
    telemetry_.CountRequest(request, status);
  });
  if (!dry_run_) client.GuardWrites([this] { return leading(); });
}

void Manager::OnLeadership(kube::LeaderElection::Change change) {
  if (change == kube::LeaderElection::Change::kGained) {
    autoscaling_.Reset();
    spreading_.Reset();
  }
  const bool leads = change != kube::LeaderElection::Change::kLost;
  autoscaling_.SetLeading(leads);
  spreading_.SetLeading(leads && !dry_run_ && !on_stopped_);
  if (rebalancing_) rebalancing_->SetLeading(leads);
}

void Manager::Stop(std::function<void()> on_stopped) {
  constexpr std::chrono::milliseconds kMaxDrainTime{700};
  on_stopped_ = std::move(on_stopped);
  stop_deadline_ = SteadyNow() + kMaxDrainTime;
  autoscaling_.StopDeciding();
  spreading_.SetLeading(false);
  if (rebalancing_) rebalancing_->Stop();
  ContinueStopping();
}

void Manager::ContinueStopping() {
  const bool scaling = !autoscaling_.context().steps.idle() || spreading_.writing();
  const bool writing = leading() && (scaling || autoscaling_.context().statuses.has_urgent_work());
  // Hundreds of nodes may have to lose their taints.
  constexpr std::chrono::seconds kMaxCleanupTime{10};
  const bool cleaning = leading() && rebalancing_ && rebalancing_->writing();
  if ((writing && SteadyNow() < stop_deadline_) ||
      (cleaning && SteadyNow() < stop_deadline_ + kMaxCleanupTime))
    return stop_timer_.FireAfter(std::chrono::milliseconds{20});
  // A write that is still under way could land after a successor's first, so the Lease has to
  // expire.
  if (scaling || !election_) return on_stopped_();
  election_->Release(on_stopped_);
}

void Manager::ForEachWatchSet(const std::function<void(const kube::WatchSet&)>& visit) {
  visit(autoscaling_.objects().cache(kube::AutoscalerKind::kNative).watches);
  visit(autoscaling_.objects().cache(kube::AutoscalerKind::kCustom).watches);
  cluster_.ForEachWatchSet(visit);
  if (rebalancing_) rebalancing_->ForEachWatchSet(visit);
}

std::string Manager::Unready() {
  // Later troubles must not take the pod out of its Service, where /metrics would show them.
  if (was_ready_) return "";
  std::string waiting;
  std::set<const kube::WatchSet*> seen;
  ForEachWatchSet([&](const kube::WatchSet& watches) {
    if (!seen.insert(&watches).second) return;
    watches.ForEachState([&](const kube::CacheState& state) {
      if (!state.synced)
        waiting += (state.loading() ? "listing " + watches.resource().Name() : state.error) + '\n';
    });
  });
  if (waiting.empty() && !autoscaling_.started()) waiting = "starting\n";
  was_ready_ = waiting.empty();
  return waiting;
}

}  // namespace ballast::controller
