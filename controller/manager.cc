#include "controller/manager.h"

#include "controller/spread/spread_pod_source.h"

namespace ballast::controller {
namespace {

constexpr std::chrono::milliseconds kMaxDrainTime{700};
// Hundreds of nodes may have to lose their taints.
constexpr std::chrono::seconds kMaxCleanupTime{10};

}  // namespace

Manager::Manager(kube::Client& client, metrics::Source& metrics, const Options& options)
    : clusters_(client, options.clusters),
      statuses_(client, options.status_refreshes_per_second),
      rebalancer_(options.rebalancer ? std::make_unique<RebalanceController>(
                                           clusters_, statuses_, telemetry_, *options.rebalancer)
                                     : nullptr),
      autoscalers_({clusters_.local(), metrics, SpreadPodSources(clusters_)},
                   clusters_.availability(), rebalancer_.get(), statuses_, telemetry_,
                   options.autoscalers),
      spreads_(clusters_, statuses_, telemetry_, options.autoscalers.scope, options.spreads),
      controllers_{&autoscalers_},
      stop_timer_(client.loop(), [this] { ContinueStopping(); }) {
  const bool dry_run = options.autoscalers.dry_run;
  if (!dry_run) controllers_.push_back(&spreads_);
  if (rebalancer_) controllers_.push_back(rebalancer_.get());
  client.Observe([this](const kube::Request& request, int status) {
    telemetry_.CountRequest(request, status);
  });
  if (!dry_run) client.GuardWrites([this] { return leading(); });
  if (options.lease && !dry_run) {
    election_.emplace(client, *options.lease, [this](Leadership change) { SetLeadership(change); });
  } else {
    SetLeadership(Leadership::kGained);
  }
}

Manager::~Manager() {
  cluster().client().Observe(nullptr);
  cluster().client().GuardWrites(nullptr);
}

void Manager::SetLeadership(Leadership leadership) {
  for (Controller* each : controllers_) each->SetLeadership(leadership);
}

void Manager::Stop(std::function<void()> on_stopped) {
  on_stopped_ = std::move(on_stopped);
  stop_began_ = stop_timer_.loop().now();
  for (Controller* each : controllers_) each->Stop();
  ContinueStopping();
}

void Manager::ContinueStopping() {
  Controller::PendingWrites pending;
  for (const Controller* each : controllers_) {
    pending.scales |= each->pending_writes().scales;
    pending.cleanup |= each->pending_writes().cleanup;
  }
  const Duration waited = stop_timer_.loop().now() - stop_began_;
  const bool draining = (pending.scales || statuses_.has_urgent_work()) && waited < kMaxDrainTime;
  const bool cleaning = pending.cleanup && waited < kMaxDrainTime + kMaxCleanupTime;
  if (leading() && (draining || cleaning))
    return stop_timer_.FireAfter(std::chrono::milliseconds{20});
  // With a scale write still under way, the Lease is left to expire.
  if (pending.scales || !election_) return on_stopped_();
  election_->Release(on_stopped_);
}

std::string Manager::Unready() {
  // A later failure must not take the pod out of its Service, where /metrics would show it.
  if (was_ready_) return "";
  std::string waiting;
  cluster().registry().ForEachState([&](const auto& informer, const kube::CacheState& state) {
    if (state.synced || !informer.required) return;
    waiting += state.health.pending() ? "listing " + informer.resource().Name()
                                      : state.health.error().message;
    waiting += '\n';
  });
  if (waiting.empty() && !autoscalers_.started()) waiting = "starting\n";
  was_ready_ = waiting.empty();
  return waiting;
}

}  // namespace ballast::controller
