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

std::string DescribeObstacles(const NodeReport& node) {
  std::vector<std::string> parts;
  parts.reserve(node.obstacles.size());
  for (const auto& [obstacle, pods] : node.obstacles)
    parts.push_back(
        fmt::format("{} pod{}: {}", pods, pods == 1 ? "" : "s", Describe(obstacle).meaning));
  return parts.empty() ? "the load is not its pods'" : fmt::to_string(fmt::join(parts, "; "));
}

Rebalancing::Rebalancing(Cluster& cluster, Telemetry& telemetry, Options options)
    : cluster_(cluster),
      options_(std::move(options)),
      placement_(cluster.SharePlacement()),
      slos_(cluster,
            [this] {
              planned_at_ = {};
              WakeAfter(kBurst);
            }),
      evictor_(cluster, telemetry, options_.planning, [this] { WakeAfter(kBurst); }),
      taints_(cluster.client(), placement_->nodes(), [this] { WakeAfter(kTaintsTakeEffect); }) {
  registrations_ = {placement_->on_samples.Listen([this] { WakeAfter({}); }),
                    cluster.on_pod.Listen([this](std::string_view /*ns*/, const Pod* before,
                                                 const Pod* after) { OnPod(before, after); }),
                    cluster.replica_sets().demand.Need("")};
  for (const BuiltInKind kind : kRollingKinds)
    registrations_.push_back(cluster.Workloads(kind).demand.Need(""));
}

void Rebalancing::ForEachWatchSet(const std::function<void(const kube::WatchSet&)>& visit) const {
  placement_->ForEachWatchSet(visit);
  visit(slos_.watches());
  visit(cluster_.replica_sets().watches);
  for (const BuiltInKind kind : kRollingKinds) visit(cluster_.Workloads(kind).watches);
}

void Rebalancing::SetLeading(bool leading) {
  leading_ = leading;
  if (!leading) return taints_.Rest();
  led_since_ = cluster_.client().now().wall;
  // A standby knows nothing of its predecessor's moves, and has to wait for samples to show them.
  if (!plan_.nodes.empty()) evicts_from_ = kube::SteadyNow() + options_.planning.metrics_lag;
  planned_at_ = {};
  WakeAfter({});
}

void Rebalancing::Stop() {
  if (acting()) taints_.Clear();
  stopping_ = true;
  timer_.Cancel();
}

void Rebalancing::WakeAfter(Duration delay) {
  if (!stopping_) timer_.FireBy(std::max(kube::SteadyNow() + delay, rests_until_));
}

void Rebalancing::OnPod(const Pod* before, const Pod* after) {
  if (evictor_.IsMoving(after != nullptr ? *after : *before)) WakeAfter(kBurst);
}

std::shared_ptr<const rebalancer::LoadBoard> Rebalancing::board() const {
  const std::lock_guard lock(board_mutex_);
  return board_;
}

void Rebalancing::Post(std::shared_ptr<const rebalancer::LoadBoard> board) {
  const std::lock_guard lock(board_mutex_);
  board_.swap(board);
}

void Rebalancing::Pass() {
  WakeAfter(options_.interval);
  bool loading = placement_->loading();
  std::string problem;
  ForEachWatchSet([&](const kube::WatchSet& watches) {
    const kube::CacheState& state = watches.StateOf("");
    loading |= state.loading();
    if (problem.empty()) problem = state.error;
  });
  if (!problem.empty()) return Suspend(problem);
  if (loading) return;
  problem_.clear();

  const rebalancer::Snapshot nodes = placement_->Nodes();
  const rebalancer::Policies policies = slos_.Resolve(options_.policy, nodes.nodes, acting());
  const rebalancer::Context context{placement_->history(), policies, options_.planning,
                                    cluster_.client().now()};
  if (!NeedsPlan(nodes, context)) return;

  const std::unique_ptr<Survey> survey = placement_->TakeSurvey();
  rebalancer::Cluster index(survey->snapshot);
  evictor_.Track(index, context);
  Post(std::make_shared<rebalancer::LoadBoard>(index, evictor_.ledger(), context));
  rebalancer::Plan plan =
      MakePlan(std::move(index), evictor_.ledger(), ChangingWorkloads(), context);
  Announce(plan);
  plan_ = std::move(plan);
  planned_at_ = context.now.instant;
  if (acting()) Act(survey->snapshot, context);
  // In a large cluster, planning must leave most of the loop to the autoscalers.
  rests_until_ = kube::SteadyNow() + 3 * (kube::SteadyNow() - context.now.instant);
  on_pass(problem_);
}

void Rebalancing::Suspend(const std::string& problem) {
  LOG_IF(WARNING, problem_.empty() && !cluster_.options().look_once)
      << "rebalancing is suspended: " << problem;
  problem_ = problem;
  planned_at_ = {};
  Post(nullptr);
  const auto still_steered = [&](const rebalancer::Flight& flight) {
    return flight.awaits_binding() &&
           kube::SteadyNow() - flight.evicted.instant < options_.planning.move_timeout;
  };
  if (acting() && std::ranges::none_of(evictor_.ledger().flights, still_steered)) taints_.Keep({});
  on_pass(problem_);
}

// A plan walks every pod, so between intervals a look at the nodes alone has to call for it.
bool Rebalancing::NeedsPlan(const rebalancer::Snapshot& nodes,
                            const rebalancer::Context& context) const {
  if (planned_at_ == Instant{} || context.now.instant - planned_at_ >= options_.interval ||
      options_.serves_extender || !evictor_.ledger().flights.empty() || !plan_.tainted.empty() ||
      nodes.nodes.size() != plan_.nodes.size()) {
    return true;
  }
  const std::vector<rebalancer::NodeLoad> loads =
      AssessNodes(rebalancer::Cluster(nodes), evictor_.ledger(), context);
  return !std::ranges::equal(loads, plan_.nodes, [](const auto& load, const NodeReport& known) {
    return !load.drain && !known.load.drain && load.node_class == known.load.node_class;
  });
}

void Rebalancing::Act(const rebalancer::Snapshot& snapshot, const rebalancer::Context& context) {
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
    Post(std::make_shared<rebalancer::LoadBoard>(rebalancer::Cluster(snapshot), evictor_.ledger(),
                                                 context));
  }
}

// Says what has changed for each node since the last plan.
void Rebalancing::Announce(const rebalancer::Plan& plan) {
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
          "it cannot be relieved: " + DescribeObstacles(node));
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

rebalancer::WorkloadSet Rebalancing::ChangingWorkloads() const {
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
