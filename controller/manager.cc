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
  client.Observe([this](const kube::Request& request, int status, std::string_view cluster) {
    telemetry_.CountRequest(request, status, cluster);
  });
  if (!dry_run) client.GuardWrites([this] { return leading(); });
  duties_.Set(Duty::kAutoscalers);
  duties_.Set(Duty::kNativeHpas, options.autoscalers.native);
  duties_.Set(Duty::kRebalancing, options.rebalancer && options.rebalancer->evict);
  if (options.lease && !dry_run) {
    coordinator_.emplace(cluster().registry(), cluster().availability(), *options.lease,
                         options.autoscalers.scope, duties_,
                         std::bind_front(&Manager::SetLeadership, this));
    return;
  }
  for (const Duty duty : kDuties) SetLeadership(duty, {.leading = true, .handover = true});
}

Manager::~Manager() {
  cluster().client().Observe(nullptr);
  cluster().client().GuardWrites(nullptr);
}

void Manager::SetLeadership(Duty duty, const Leadership& leadership) {
  for (Controller* each : controllers_) each->SetLeadership(duty, leadership);
}

void Manager::Stop(std::function<void()> on_stopped) {
  on_stopped_ = std::move(on_stopped);
  stop_began_ = stop_timer_.loop().now();
  if (coordinator_) coordinator_->Stop();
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
  if (pending.scales || !coordinator_) return on_stopped_();
  coordinator_->Release(on_stopped_);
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
