#include "controller/rebalancer/rebalance_controller.h"

#include <glog/logging.h>

#include "controller/rebalancer/deletion_costs.h"
#include "controller/rebalancer/reports.h"

namespace ballast::controller {
namespace {

using rebalancer::NodeReport;

// For the scheduler's own watch to bring it our taints.
constexpr std::chrono::milliseconds kTaintsTakeEffect{300};
// One reconcile serves a burst of events.
constexpr std::chrono::milliseconds kBurst{50};

}  // namespace

// The inputs and the results of one plan.
struct RebalanceController::Planning {
  std::unique_ptr<cluster::OwnedSnapshot> owned;
  scheduling::UsageHistory history;
  rebalancer::Policies policies;
  rebalancer::MoveLog move_log;
  std::vector<rebalancer::WorkloadState> workloads;
  Now now;
  std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads;
  rebalancer::Plan plan;
  bool outdated = false;  // Loop only.
};

RebalanceController::RebalanceController(cluster::ClusterSet& clusters, StatusQueue& statuses,
                                         Telemetry& telemetry, Options options)
    : cluster_(clusters.local()),
      statuses_(statuses),
      telemetry_(telemetry),
      options_(std::move(options)),
      inputs_(cluster_, clusters.SchedulingOf(cluster_)),
      evictor_(cluster_, telemetry, options_.planning,
               [this] {
                 Invalidate();
                 loop_.Enqueue(kBurst);
               }),
      taints_(cluster_.client(), inputs_.scheduling(),
              [this] { loop_.Enqueue(kTaintsTakeEffect); }) {
  loop_.SetActive(true);
  subscriptions_ = {
      inputs_.scheduling().updates().Subscribe([this] { loop_.Enqueue(); }),
      inputs_.node_slos().changes().Subscribe(
          [this](auto /*ns*/, auto... change) { OnNodeSlo(change...); }),
      cluster_.pods().changes().Subscribe([this](auto /*ns*/, const Pod* before, const Pod* after) {
        if (evictor_.IsMoving(after != nullptr ? *after : *before)) loop_.Enqueue(kBurst);
      })};
}

RebalanceController::~RebalanceController() = default;

void RebalanceController::SetLeadership(Duty duty, const Leadership& leadership) {
  if (duty != Duty::kRebalancing) return;
  leading_ = leadership.leading;
  if (!leading_) return taints_.Suspend();
  const Now now = cluster_.client().now();
  led_since_ = now.wall;
  evictor_.TakeOver();
  // A standby knows nothing of its predecessor's moves, and has to wait for samples to show them.
  if (!plan_.nodes.empty()) evicts_from_ = now.instant + options_.planning.metrics_lag;
  Invalidate();
  loop_.Enqueue();
}

void RebalanceController::Stop() {
  if (acting()) taints_.Clear();
  loop_.SetActive(false);
}

void RebalanceController::OnNodeSlo(const kube::NodeSloObject* before,
                                    const kube::NodeSloObject* after) {
  if (after == nullptr) slo_statuses_.erase(before->name);
  if (before != nullptr && after != nullptr &&
      before->stored.generation == after->stored.generation)
    return;
  Invalidate();
  loop_.Enqueue(kBurst);
}

void RebalanceController::Invalidate() {
  planned_at_ = {};
  if (planning_) planning_->outdated = true;
}

std::vector<std::size_t> RebalanceController::WarmingReplacements(
    std::span<const Pod* const> pods) const {
  std::vector<std::size_t> warming;
  for (std::size_t pod = 0; pod < pods.size(); ++pod) {
    if (evictor_.IsReplacement(*pods[pod])) warming.push_back(pod);
  }
  std::ranges::sort(warming, {}, [&](std::size_t pod) { return pods[pod]->start_time; });
  return warming;
}

Subscription RebalanceController::SetDeletionCosts(const cluster::ScaleClient& target,
                                                   const kube::Scale& scale, int removals,
                                                   const std::function<void()>& on_done) const {
  const auto snapshot = acting() ? loads() : nullptr;
  return snapshot ? WriteDeletionCosts(*snapshot, target, scale, removals, on_done) : nullptr;
}

std::shared_ptr<const rebalancer::NodeLoadSnapshot> RebalanceController::loads() const {
  const std::lock_guard lock(loads_mutex_);
  return loads_;
}

void RebalanceController::PublishLoads(std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads) {
  const std::lock_guard lock(loads_mutex_);
  loads_.swap(loads);
}

void RebalanceController::Reconcile() {
  loop_.Enqueue(options_.interval);
  const Loadable<Ok> ready = inputs_.readiness();
  if (ready.failed()) Suspend(ready.error());
  if (!ready) return;
  suspended_ = false;

  const Now now = cluster_.client().now();
  const scheduling::Snapshot nodes = inputs_.scheduling().Nodes();
  const rebalancer::Policies policies = inputs_.ResolvePolicies(
      options_.policy, nodes.nodes, [&](const auto& slo, const auto& status) {
        if (!acting()) return;
        ReportNodeSlo(slo, status, now.wall,
                      slo_statuses_.try_emplace(slo.name, statuses_, kube::kNodeSlos, "", slo.name)
                          .first->second);
      });
  const rebalancer::Context context{inputs_.scheduling().history(), policies, options_.planning,
                                    now};
  if (NeedsPlan(nodes, context)) Replan(context);
  telemetry_.CountReconcile("rebalancer");
}

void RebalanceController::Replan(const rebalancer::Context& context) {
  std::unique_ptr<cluster::OwnedSnapshot> owned = inputs_.scheduling().TakeSnapshot();
  // With no move to follow, there is no need to index the cluster here.
  const scheduling::Snapshot nothing;
  evictor_.Track(
      scheduling::NodeIndex(evictor_.move_log().in_flight.empty() ? nothing : owned->snapshot),
      context);
  owned->Detach();
  planning_ = std::make_unique<Planning>(std::move(owned), context.history, context.policies,
                                         evictor_.move_log(), inputs_.Workloads(), context.now);
  planned_at_ = context.now.instant;
  loop_.Block();
  planning_thread_ = cluster_.loop().RunInBackground(
      [&planning = *planning_, &options = options_.planning] {
        const rebalancer::Context copied{planning.history, planning.policies, options,
                                         planning.now};
        scheduling::NodeIndex index(planning.owned->snapshot);
        planning.loads =
            std::make_shared<rebalancer::NodeLoadSnapshot>(index, planning.move_log, copied);
        planning.plan = MakePlan(std::move(index), planning.move_log, planning.workloads, copied);
      },
      [this] { OnPlanned(); });
}

void RebalanceController::OnPlanned() {
  planning_thread_.reset();
  const std::unique_ptr<Planning> planning = std::move(planning_);
  // In a large cluster, planning must leave most of a core to the autoscalers.
  const Instant ended = cluster_.loop().now();
  loop_.RateLimitUntil(ended + 3 * (ended - planning->now.instant));
  loop_.Unblock();
  if (planning->outdated || !inputs_.readiness()) return loop_.Enqueue();
  PublishLoads(std::move(planning->loads));
  ReportNodeChanges(plan_, planning->plan, acting() ? &evictor_.events() : nullptr);
  if (!options_.evict) ReportNewMoves(plan_, planning->plan);
  plan_ = std::move(planning->plan);
  if (acting()) {
    Act(planning->owned->snapshot,
        {planning->history, planning->policies, options_.planning, planning->now});
  }
}

void RebalanceController::Suspend(const Error& cause) {
  LOG_IF(WARNING, !std::exchange(suspended_, true))
      << "rebalancing is suspended: " << cause.message;
  planned_at_ = {};
  PublishLoads(nullptr);
  const auto needs_taints = [&](const rebalancer::InFlightMove& move) {
    return move.awaits_binding() &&
           cluster_.loop().now() - move.evicted.instant < options_.planning.move_timeout;
  };
  if (acting() && std::ranges::none_of(evictor_.move_log().in_flight, needs_taints))
    taints_.Keep({});
}

// A plan walks every pod, so between intervals it is made only if the nodes' loads call for one.
bool RebalanceController::NeedsPlan(const scheduling::Snapshot& nodes,
                                    const rebalancer::Context& context) const {
  if (planned_at_ == Instant{} || context.now.instant - planned_at_ >= options_.interval ||
      options_.serves_extender || !evictor_.move_log().in_flight.empty() ||
      !plan_.tainted.empty() || nodes.nodes.size() != plan_.nodes.size()) {
    return true;
  }
  const std::vector<rebalancer::NodeLoad> loads =
      AssessNodes(scheduling::NodeIndex(nodes), evictor_.move_log(), context);
  return !std::ranges::equal(loads, plan_.nodes, [](const auto& load, const NodeReport& known) {
    return !load.drain && !known.load.drain && load.node_class == known.load.node_class;
  });
}

void RebalanceController::Act(const scheduling::Snapshot& snapshot,
                              const rebalancer::Context& context) {
  taints_.Keep(plan_.tainted);
  // After any wait, the moves are planned again.
  if (plan_.moves.empty() || !(taints_.settled() || taints_.failing())) return;
  const Instant ready_at = std::max(evicts_from_, taints_.changed_at() + kTaintsTakeEffect);
  if (context.now.instant < ready_at) return loop_.EnqueueAt(ready_at);
  for (const rebalancer::Move& move : plan_.moves) {
    // An older sample may still show pods that another process has evicted.
    const bool current =
        context.history.OfNode(move.pod.placement->node_name, context.now.wall)->at > led_since_;
    // Memory pressure cannot wait for the taints to be written.
    if (current && (taints_.settled() || move.cause == rebalancer::Cause::kMemoryPressure))
      evictor_.Evict(move);
  }
  if (options_.serves_extender) {
    PublishLoads(std::make_shared<rebalancer::NodeLoadSnapshot>(scheduling::NodeIndex(snapshot),
                                                                evictor_.move_log(), context));
  }
}

}  // namespace ballast::controller
