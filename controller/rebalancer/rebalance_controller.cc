#include "controller/rebalancer/rebalance_controller.h"

#include <fmt/format.h>
#include <glog/logging.h>

namespace ballast::controller {
namespace {

using rebalancer::NodeReport;

// For the scheduler's own watch to bring it our taints.
constexpr std::chrono::milliseconds kTaintsTakeEffect{300};
// One pass serves a burst of pod events.
constexpr std::chrono::milliseconds kBurst{50};
constexpr std::array kRollingKinds = {BuiltInKind::kDeployment, BuiltInKind::kStatefulSet};

}  // namespace

std::string DescribeSkipReasons(const NodeReport& node) {
  std::vector<std::string> parts;
  parts.reserve(node.skip_reasons.size());
  for (const auto& [obstacle, pods] : node.skip_reasons)
    parts.push_back(
        fmt::format("{} pod{}: {}", pods, pods == 1 ? "" : "s", Describe(obstacle).meaning));
  return parts.empty() ? "the load is not its pods'" : fmt::to_string(fmt::join(parts, "; "));
}

RebalanceController::RebalanceController(ClusterCache& cluster, Telemetry& telemetry,
                                         Options options)
    : cluster_(cluster),
      options_(std::move(options)),
      scheduling_(cluster.SharePlacement()),
      slos_(cluster,
            [this] {
              planned_at_ = {};
              EnqueueAfter(kBurst);
            }),
      evictor_(cluster, telemetry, options_.planning, [this] { EnqueueAfter(kBurst); }),
      taints_(cluster.client(), scheduling_->nodes(), [this] { EnqueueAfter(kTaintsTakeEffect); }) {
  subscriptions_ = {scheduling_->on_samples.Subscribe([this] { EnqueueAfter({}); }),
                    cluster.on_pod.Subscribe([this](std::string_view /*ns*/, const Pod* before,
                                                    const Pod* after) { OnPod(before, after); }),
                    cluster.replica_sets().demand.Acquire("")};
  for (const BuiltInKind kind : kRollingKinds)
    subscriptions_.push_back(cluster.Workloads(kind).demand.Acquire(""));
}

void RebalanceController::ForEachWatchSet(
    const std::function<void(const kube::WatchSet&)>& visit) const {
  scheduling_->ForEachWatchSet(visit);
  visit(slos_.watches());
  visit(cluster_.replica_sets().watches);
  for (const BuiltInKind kind : kRollingKinds) visit(cluster_.Workloads(kind).watches);
}

void RebalanceController::SetLeading(bool leading) {
  leading_ = leading;
  if (!leading) return taints_.Suspend();
  led_since_ = cluster_.client().now().wall;
  // A standby knows nothing of its predecessor's moves, and has to wait for samples to show them.
  if (!plan_.nodes.empty()) evicts_from_ = SteadyNow() + options_.planning.metrics_lag;
  planned_at_ = {};
  EnqueueAfter({});
}

void RebalanceController::Stop() {
  if (acting()) taints_.Clear();
  stopping_ = true;
  timer_.Cancel();
}

void RebalanceController::EnqueueAfter(Duration delay) {
  if (!stopping_) timer_.FireBy(std::max(SteadyNow() + delay, rests_until_));
}

void RebalanceController::OnPod(const Pod* before, const Pod* after) {
  if (evictor_.IsMoving(after != nullptr ? *after : *before)) EnqueueAfter(kBurst);
}

std::shared_ptr<const rebalancer::NodeLoadSnapshot> RebalanceController::loads() const {
  const std::lock_guard lock(loads_mutex_);
  return loads_;
}

void RebalanceController::Post(std::shared_ptr<const rebalancer::NodeLoadSnapshot> loads) {
  const std::lock_guard lock(loads_mutex_);
  loads_.swap(loads);
}

void RebalanceController::Reconcile() {
  EnqueueAfter(options_.interval);
  bool loading = scheduling_->loading();
  std::string problem;
  ForEachWatchSet([&](const kube::WatchSet& watches) {
    const kube::CacheState& state = watches.StateOf("");
    loading |= state.loading();
    if (problem.empty()) problem = state.error;
  });
  if (!problem.empty()) return Suspend(problem);
  if (loading) return;
  problem_.clear();

  const scheduling::Snapshot nodes = scheduling_->Nodes();
  const rebalancer::Policies policies = slos_.Resolve(options_.policy, nodes.nodes, acting());
  const rebalancer::Context context{scheduling_->history(), policies, options_.planning,
                                    cluster_.client().now()};
  if (!NeedsPlan(nodes, context)) return;

  const std::unique_ptr<OwnedSnapshot> owned = scheduling_->TakeSnapshot();
  scheduling::NodeIndex index(owned->snapshot);
  evictor_.Track(index, context);
  Post(std::make_shared<rebalancer::NodeLoadSnapshot>(index, evictor_.move_log(), context));
  rebalancer::Plan plan =
      MakePlan(std::move(index), evictor_.move_log(), ChangingWorkloads(), context);
  Announce(plan);
  plan_ = std::move(plan);
  planned_at_ = context.now.instant;
  if (acting()) Act(owned->snapshot, context);
  // In a large cluster, planning must leave most of the loop to the autoscalers.
  rests_until_ = SteadyNow() + 3 * (SteadyNow() - context.now.instant);
  on_pass(problem_);
}

void RebalanceController::Suspend(const std::string& problem) {
  LOG_IF(WARNING, problem_.empty() && !cluster_.options().look_once)
      << "rebalancing is suspended: " << problem;
  problem_ = problem;
  planned_at_ = {};
  Post(nullptr);
  const auto still_steered = [&](const rebalancer::InFlightMove& flight) {
    return flight.awaits_binding() &&
           SteadyNow() - flight.evicted.instant < options_.planning.move_timeout;
  };
  if (acting() && std::ranges::none_of(evictor_.move_log().in_flight, still_steered))
    taints_.Keep({});
  on_pass(problem_);
}

// A plan walks every pod, so between intervals a look at the nodes alone has to call for it.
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
  // Whatever has to be waited for, the moves are then planned anew.
  if (plan_.moves.empty() || !(taints_.settled() || taints_.failing())) return;
  const Instant ready_at = std::max(evicts_from_, taints_.changed_at() + kTaintsTakeEffect);
  if (context.now.instant < ready_at) return timer_.FireBy(ready_at);
  for (const rebalancer::Move& move : plan_.moves) {
    // An older sample may still show pods that another process has evicted.
    const bool current =
        context.history.OfNode(move.pod.placement->node_name, context.now.wall)->at > led_since_;
    // Memory pressure cannot wait for steering to be mended.
    if (current && (taints_.settled() || move.cause == rebalancer::Cause::kMemoryPressure))
      evictor_.Evict(move);
  }
  if (options_.serves_extender) {
    Post(std::make_shared<rebalancer::NodeLoadSnapshot>(scheduling::NodeIndex(snapshot),
                                                        evictor_.move_log(), context));
  }
}

// Says what has changed for each node since the last plan.
void RebalanceController::Announce(const rebalancer::Plan& plan) {
  if (cluster_.options().look_once) return;
  for (const NodeReport& node : plan.nodes) {
    const auto known = std::ranges::lower_bound(plan_.nodes, node.name, {}, &NodeReport::name);
    const bool is_known = known != plan_.nodes.end() && known->name == node.name;
    const auto say = [&](kube::EventType type, const char* reason, const std::string& message) {
      LOG(INFO) << "node " << node.name << ": " << message;
      // The kubelet puts the name where the UID belongs, and `kubectl describe` looks for that.
      if (acting())
        evictor_.events().Record({{"v1", "Node", node.name}, "", node.name}, type, reason, message);
    };
    const bool was_draining = is_known && known->load.drain;
    if (node.load.drain && !was_draining) {
      const bool high = node.load.drain->cause == rebalancer::Cause::kHighLoad;
      say(kube::EventType::kWarning, high ? "HighLoad" : "MemoryOverThreshold",
          fmt::format("it uses {:.0f}% of its CPU and {:.0f}% of its memory",
                      100 * node.load.measured.cpu / node.load.allocatable.cpu,
                      100 * node.load.measured.memory / node.load.allocatable.memory));
    }
    if (node.unhelped && !(is_known && known->unhelped))
      say(kube::EventType::kWarning, "CannotRebalance",
          "it cannot be relieved: " + DescribeSkipReasons(node));
    if (was_draining && !node.load.drain &&
        node.load.node_class != rebalancer::NodeClass::kUnmeasured)
      say(kube::EventType::kNormal, "Relieved", "no more pods need to leave it");
  }
  if (options_.evict) return;
  for (const rebalancer::Move& move : plan.moves) {
    const auto is_same = [&](const auto& each) {
      return each.pod.placement->uid == move.pod.placement->uid;
    };
    LOG_IF(INFO, std::ranges::none_of(plan_.moves, is_same)) << fmt::format(
        "would move {}/{} from {} to {}", move.ns, move.pod.name, move.pod.placement->node_name,
        move.destination.empty() ? "nowhere" : move.destination);
  }
}

rebalancer::WorkloadSet RebalanceController::ChangingWorkloads() const {
  rebalancer::WorkloadSet changing;
  for (const BuiltInKind kind : kRollingKinds) {
    cluster_.Workloads(kind).store.ForEach([&](std::string_view /*ns*/, const kube::Scale& each) {
      if (each.rolling_out || each.status_replicas != each.spec_replicas) changing.insert(each.uid);
    });
  }
  cluster_.replica_sets().store.ForEach([&](std::string_view /*ns*/, const kube::ObjectMeta& set) {
    if (changing.contains(set.controller_uid)) changing.insert(set.uid);
  });
  return changing;
}

}  // namespace ballast::controller
