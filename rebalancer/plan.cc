#include "rebalancer/plan.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "rebalancer/destination.h"
#include "rebalancer/protection.h"
#include "rebalancer/taint_planner.h"
#include "rebalancer/victims.h"

namespace ballast::rebalancer {
namespace {

// A pod is not worth evicting if it removes less than this part of the excess...
constexpr double kMinRelief = 0.1;
// ...and less than this part of what another would. Nor does it go in place of one that must wait.
constexpr double kMinPartOfBest = 0.5;

// Whether a move is to be made now, under the limits, or only foreseen.
enum class Wave : std::uint8_t { kNow, kLater };

// A node that needs relief, and its pods that have not been ruled out.
struct Source {
  NodeIndex node;
  std::vector<Victim> victims;
  int under_way = 0;
};

const std::string& WorkloadOf(const Resident& resident) {
  return resident.pod->identity->owner->uid;
}

class Planner {
 public:
  Planner(Cluster& cluster, const Ledger& ledger, const WorkloadSet& changing,
          const Context& context)
      : cluster_(cluster),
        ledger_(ledger),
        changing_(changing),
        context_(context),
        loads_(AssessNodes(cluster, ledger, context)),
        convoy_(cluster, loads_, context.options) {}

  Plan Run() && {
    for (NodeIndex node = 0; node < loads_.size(); ++node) {
      const NodeLoad& load = loads_[node];
      plan_.nodes.push_back({cluster_.nodes()[node]->name, load,
                             (load.drain ? load.level : load.measured) + load.arriving});
    }
    for (const Flight& flight : ledger_.flights) NoteFlight(flight);
    FindSources();
    for (const Flight& flight : ledger_.flights) BookFlight(flight);
    TakeTurns(Wave::kNow);
    for (const NodeIndex node : convoy_.NodesToTaint())
      plan_.tainted.push_back(plan_.nodes[node].name);
    std::ranges::sort(plan_.tainted);
    TakeTurns(Wave::kLater);
    for (const Source& source : sources_) {
      NodeReport& report = plan_.nodes[source.node];
      report.unhelped = ExcessOf(source.node) != Load{};
      if (!report.unhelped) {
        report.obstacles.clear();
      } else if (!source.victims.empty()) {
        report.obstacles[Obstacle::kTooSmall] += static_cast<int>(source.victims.size());
      }
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] Load ExcessOf(NodeIndex node) const {
    return loads_[node].level - loads_[node].drain->goal;
  }

  void NoteFlight(const Flight& flight) {
    evicted_.insert(flight.move.pod.placement->uid);
    if (flight.ended) return;
    moving_.insert(flight.move.workload());
    ++under_way_in_[flight.move.ns];
    ++under_way_;
  }

  void BookFlight(const Flight& flight) {
    const Move& move = flight.move;
    const NamespaceView* home = cluster_.FindNamespace(move.ns);
    if (!flight.awaits_binding() || move.destination.empty() || home == nullptr) return;
    const NodeIndex destination = cluster_.FindNode(move.destination);
    convoy_.Add({&cluster_.Add({&move.pod, home, destination}), move.usage, destination});
    if (destination != kNoNode) BookUsage(destination, move.usage);
  }

  void BookUsage(NodeIndex node, Load usage) {
    loads_[node].peak += usage;
    plan_.nodes[node].after += usage;
  }

  void FindSources() {
    for (NodeIndex node = 0; node < loads_.size(); ++node) {
      if (!loads_[node].drain || ExcessOf(node) == Load{}) continue;
      Source& source = sources_.emplace_back(Source{node});
      for (const Flight& flight : ledger_.flights) {
        if (!flight.ended && flight.move.pod.placement->node_name == plan_.nodes[node].name)
          ++source.under_way;
      }
      for (const Resident* resident : cluster_.PodsOn(node)) {
        if (resident->pod->terminating || evicted_.contains(resident->pod->placement->uid))
          continue;
        const Result<Victim, Obstacle> victim = Examine(*resident, loads_[node].drain->cause);
        if (victim) {
          source.victims.push_back(*victim);
        } else {
          ++plan_.nodes[node].obstacles[victim.error()];
        }
      }
    }
    std::ranges::sort(sources_, {}, [&](const Source& source) {
      const NodeLoad& load = loads_[source.node];
      return std::tuple(load.drain->cause != Cause::kMemoryPressure, -load.level.ShareOf(load.high),
                        std::string_view(plan_.nodes[source.node].name));
    });
  }

  Result<Victim, Obstacle> Examine(const Resident& resident, Cause cause) const {
    const Timestamp now = context_.now.wall;
    if (const auto protection = FindProtection(resident, context_.options.victims, now)) {
      return *protection;
    }
    if (const auto hold = FindWorkloadHold(resident, cause)) return *hold;
    const Limits& limits = context_.options.limits;
    if (std::min({limits.per_node, limits.per_namespace, limits.total}) <= 0)
      return Obstacle::kMoveLimit;
    const auto usage = context_.history.OfPod(resident.home->name, resident.pod->name, now);
    if (!usage) return Obstacle::kUnmeasured;
    return Victim{&resident, *usage};
  }

  [[nodiscard]] std::optional<Obstacle> FindWorkloadHold(const Resident& resident,
                                                         Cause cause) const {
    const std::string& workload = WorkloadOf(resident);
    if (ledger_.IsBackedOff(workload, context_.now.instant)) return Obstacle::kBackedOff;
    // Our own move unsettles a workload only for a moment. Its pods wait, and are judged
    // afterwards.
    if (moving_.contains(workload)) return std::nullopt;
    int ready = 0;
    bool settled = !changing_.contains(workload);
    for (const Resident* sibling : cluster_.PodsOwnedBy(workload)) {
      if (sibling->pod->terminating || evicted_.contains(sibling->pod->placement->uid)) continue;
      ready += sibling->ready() ? 1 : 0;
      settled = settled && sibling->ready();
    }
    if (resident.ready() && ready < 2) return Obstacle::kLastReadyReplica;
    if (cause == Cause::kHighLoad && !settled) return Obstacle::kWorkloadChanging;
    return std::nullopt;
  }

  // One move a node in each round, so that the first node cannot use up what all of them need.
  void TakeTurns(Wave wave) {
    std::vector<Source*> active;
    active.reserve(sources_.size());
    for (Source& source : sources_) active.push_back(&source);
    while (!active.empty()) {
      std::vector<Source*> next;
      for (Source* source : active) {
        if (Step(*source, wave)) next.push_back(source);
      }
      active = std::move(next);
    }
  }

  // Moves one pod or rules one out. False when the node has nothing more to do in this wave.
  bool Step(Source& source, Wave wave) {
    const Limits& limits = context_.options.limits;
    if (wave == Wave::kNow && (source.under_way >= limits.per_node || under_way_ >= limits.total)) {
      return false;
    }
    const Drain& drain = *loads_[source.node].drain;
    for (auto next = Choose(source, wave); next != source.victims.end();
         next = Choose(source, wave)) {
      const Victim victim = *next;
      const Result<NodeIndex, Obstacle> found = FindDestination(
          cluster_, loads_, *victim.resident, victim.usage.peak, drain, context_.options);
      const bool expendable = drain.cause == Cause::kMemoryPressure &&
                              victim.resident->scheduling().qos == QosClass::kBestEffort;
      if (found && wave == Wave::kNow &&
          !convoy_.Admits({victim.resident, victim.usage.peak, *found})) {
        return false;
      }
      source.victims.erase(next);
      if (found || expendable) {
        Commit(source, victim, found ? *found : kNoNode, wave);
        return true;
      }
      ++plan_.nodes[source.node].obstacles[found.error()];
    }
    return false;
  }

  std::vector<Victim>::iterator Choose(Source& source, Wave wave) {
    std::vector<Victim>& victims = source.victims;
    const Load excess = ExcessOf(source.node);
    const Cause cause = loads_[source.node].drain->cause;
    RankVictims(cause, excess, victims);
    const auto relief_of = [&](const Victim& victim) {
      return std::min(Relief(victim.usage.latest, excess), 1.0);
    };
    double best = 0;
    for (const Victim& victim : victims) best = std::max(best, relief_of(victim));
    double least = cause == Cause::kHighLoad ? std::min(kMinRelief, best * kMinPartOfBest) : 0;
    const Resident* waiting = nullptr;
    for (auto each = victims.begin(); each != victims.end(); ++each) {
      const double relief = relief_of(*each);
      if (relief <= 0 || relief < least) continue;
      // A more important pod does not go merely because a lesser one has to wait its turn.
      if (waiting != nullptr && Outranks(*each->resident, *waiting)) break;
      if (wave == Wave::kLater || !MustWait(*each->resident)) return each;
      waiting = each->resident;
      least = std::max(least, relief * kMinPartOfBest);
    }
    return victims.end();
  }

  static bool Outranks(const Resident& a, const Resident& b) {
    return a.scheduling().priority > b.scheduling().priority ||
           a.scheduling().qos > b.scheduling().qos;
  }

  bool MustWait(const Resident& resident) {
    return moving_.contains(WorkloadOf(resident)) ||
           under_way_in_[resident.home->name] >= context_.options.limits.per_namespace;
  }

  void Commit(Source& source, const Victim& victim, NodeIndex destination, Wave wave) {
    const Resident& resident = *victim.resident;
    NodeLoad& load = loads_[source.node];
    load.level = load.level - victim.usage.latest;
    load.drain->begun = true;
    plan_.nodes[source.node].after = load.level + load.arriving;
    Move move{std::string(resident.home->name),
              *resident.pod,
              "",
              load.drain->cause,
              victim.usage.peak,
              load.drain->goal,
              load.level};
    cluster_.Relocate(resident, destination);
    if (destination != kNoNode) {
      move.destination = plan_.nodes[destination].name;
      BookUsage(destination, move.usage);
    }
    if (wave == Wave::kLater) {
      plan_.later.push_back(std::move(move));
      return;
    }
    for (const Resident* sibling : cluster_.PodsOwnedBy(WorkloadOf(resident))) {
      move.siblings.push_back(HashName(sibling->pod->placement->uid));
    }
    if (destination != kNoNode) convoy_.Add({&resident, move.usage, destination});
    moving_.insert(WorkloadOf(resident));
    ++under_way_in_[resident.home->name];
    ++under_way_;
    ++source.under_way;
    plan_.moves.push_back(std::move(move));
  }

  Cluster& cluster_;
  const Ledger& ledger_;
  const WorkloadSet& changing_;
  const Context& context_;
  std::vector<NodeLoad> loads_;
  Convoy convoy_;
  std::vector<Source> sources_;
  std::unordered_set<std::string_view> evicted_;  // Pod UIDs; the watch may not show it yet.
  std::unordered_set<std::string_view> moving_;   // Workloads.
  std::unordered_map<std::string_view, int> under_way_in_;  // By namespace.
  int under_way_ = 0;
  Plan plan_;
};

}  // namespace

Plan MakePlan(Cluster&& cluster, const Ledger& ledger, const WorkloadSet& changing,
              const Context& context) {
  return Planner(cluster, ledger, changing, context).Run();
}

}  // namespace ballast::rebalancer
