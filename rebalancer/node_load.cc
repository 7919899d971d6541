#include "rebalancer/node_load.h"

#include <cmath>
#include <limits>

namespace ballast::rebalancer {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// The lines of one policy in percent, or of one node in amounts. Infinite where not judged.
struct Lines {
  Load low{kUnbounded, kUnbounded};
  Load drain = low;
  Load high = low;
};

std::optional<double> PercentFor(const Thresholds& thresholds, Resource resource) {
  return resource == Resource::kCpu ? thresholds.cpu : thresholds.memory;
}

Lines PercentLines(const Policy& policy, Load mean_percent, double margin) {
  Lines lines;
  for (const Resource resource : kResources) {
    if (!PercentFor(policy.high, resource)) continue;
    double low = *PercentFor(policy.low, resource);
    double high = *PercentFor(policy.high, resource);
    if (policy.relative_to_mean) {
      low = std::clamp(mean_percent[resource] - low, 0.0, 100.0);
      high = std::clamp(mean_percent[resource] + high, 0.0, 100.0);
    }
    lines.low[resource] = low;
    lines.high[resource] = high;
    lines.drain[resource] = high - std::clamp(margin, 0.0, (high - low) / 2);
  }
  return lines;
}

// The replacements that have landed on one node, counted in two ways.
struct Arrivals {
  Load unused;    // What they are expected to use, less what their own samples show.
  Load promised;  // What the node was expected to reach when the last of them landed.
  Load newest;    // What has landed since that expectation.

  // A node's sample may lag behind its pods', so neither way is enough alone.
  [[nodiscard]] Load Beyond(Load measured) const {
    return Max(unused, promised - measured + newest);
  }
};

class Assessor {
 public:
  Assessor(const NodeIndex& index, const MoveLog& move_log, const Context& context)
      : index_(index), context_(context), departures_(index.nodes().size()) {
    for (NodeId node = 0; node < index.nodes().size(); ++node) {
      const Load allocatable = index.Allocatable(node);
      const bool sized = allocatable.cpu > 0 && allocatable.memory > 0;
      usage_.push_back(sized ? context.history.OfNode(index.nodes()[node]->name, context.now.wall)
                             : std::nullopt);
    }
    arriving_.resize(usage_.size());
    for (const InFlightMove& flight : move_log.in_flight) Book(flight);
    DrawLines();
  }

  [[nodiscard]] NodeLoad Assess(NodeId node) const {
    NodeLoad load{.allocatable = index_.Allocatable(node)};
    if (!usage_[node]) return load;
    const scheduling::NodeUsage& usage = *usage_[node];
    const Lines lines = LinesOf(node);
    load.node_class = Classify(*index_.nodes()[node], usage, lines);
    load.high = Min(lines.high, load.allocatable);
    load.ceiling = load.high;
    load.measured = usage.latest;
    load.arriving = arriving_[node].Beyond(usage.latest);
    load.peak = usage.peak + load.arriving;
    load.level = LevelOf(node);
    // A node that is not ready belongs to the node controller, and could not stop a pod anyway.
    if (!index_.nodes()[node]->ready) return load;
    ApplyMemoryMarks(node, load);
    if (!load.drain && load.node_class == NodeClass::kHigh) BeginDrain(usage, lines, load);
    if (!departures_[node].empty()) ContinueDrain(departures_[node].back()->move, load);
    return load;
  }

 private:
  void Book(const InFlightMove& flight) {
    const NodeId source = index_.FindNode(flight.move.pod.placement->node_name);
    if (source != kNoNode) departures_[source].push_back(&flight);
    const NodeId node = index_.FindNode(flight.landed_on);
    if (node == kNoNode || !usage_[node]) return;
    // Whatever the replacement was using when the node was sampled is in that sample already.
    const auto shown =
        context_.history.OfPod(flight.move.ns, flight.replacement, context_.now.wall);
    const bool included =
        shown && shown->at > flight.evicted.wall && shown->at <= usage_[node]->at &&
        (flight.replacement != flight.move.pod.name || (flight.gone && shown->at > *flight.gone));
    Arrivals& arrivals = arriving_[node];
    arrivals.unused += flight.move.usage - (included ? shown->latest : Load{});
    const Duration sample_age = context_.now.wall - usage_[node]->at;
    if (flight.ended &&
        context_.now.instant - sample_age >= *flight.ended + context_.options.metrics_lag)
      return;
    if (flight.landed_load) {
      arrivals.promised = Max(arrivals.promised, *flight.landed_load);
    } else {
      arrivals.newest += flight.move.usage;
    }
  }

  // Each policy has its own mean, since pools that need their own lines are not comparable.
  void DrawLines() {
    const Policies& policies = context_.policies;
    std::vector<Load> sums(policies.all.size());
    std::vector<int> counts(policies.all.size());
    for (NodeId node = 0; node < usage_.size(); ++node) {
      if (!usage_[node]) continue;
      for (const Resource resource : kResources) {
        sums[policies.of_node[node]][resource] +=
            100 * usage_[node]->mean[resource] / index_.Allocatable(node)[resource];
      }
      ++counts[policies.of_node[node]];
    }
    for (std::size_t index = 0; index < sums.size(); ++index) {
      percents_.push_back(PercentLines(policies.all[index],
                                       sums[index] / std::max(counts[index], 1),
                                       context_.options.drain_margin_percent));
    }
  }

  [[nodiscard]] Lines LinesOf(NodeId node) const {
    Lines lines = percents_[context_.policies.of_node[node]];
    for (Load* line : {&lines.low, &lines.drain, &lines.high}) {
      for (const Resource resource : kResources) {
        (*line)[resource] = ThresholdAt((*line)[resource], index_.Allocatable(node)[resource]);
      }
    }
    return lines;
  }

  static NodeClass Classify(const Node& node, const scheduling::NodeUsage& usage,
                            const Lines& lines) {
    if (!usage.whole_window) return NodeClass::kNormal;
    if (!usage.least.Within(lines.high)) return NodeClass::kHigh;
    const bool open = node.ready && !node.unschedulable;
    return open && usage.peak.Within(lines.low) ? NodeClass::kLow : NodeClass::kNormal;
  }

  [[nodiscard]] Load LevelOf(NodeId node) const {
    const scheduling::NodeUsage& usage = *usage_[node];
    // A burst of CPU passes by itself. Memory stays taken.
    Load level{std::min(usage.latest.cpu, usage.mean.cpu), usage.latest.memory};
    for (const PodInfo* info : index_.PodsOn(node)) {
      if (!info->pod->terminating) continue;
      const auto leaving =
          context_.history.OfPod(info->home->name, info->pod->name, context_.now.wall);
      if (leaving) level = level - leaving->latest;
    }
    // A sample this soon may or may not include an evicted pod, so subtracting it could count it
    // twice. What we expected the node to fall to is right either way.
    for (const InFlightMove* flight : departures_[node]) {
      if (usage.at - flight->gone.value_or(flight->evicted.wall) < context_.options.metrics_lag) {
        level = Min(level, flight->move.source_after);
      }
    }
    return level;
  }

  void ApplyMemoryMarks(NodeId node, NodeLoad& load) const {
    const auto& marks = context_.policies.all[context_.policies.of_node[node]].memory;
    const auto capacity = static_cast<double>(index_.nodes()[node]->memory_capacity);
    if (!marks || capacity <= 0) return;
    const double under_lower = std::ceil(capacity * marks->lower / 100) - 1;
    load.ceiling.memory = std::min(load.ceiling.memory, under_lower);
    if (load.measured.memory >= capacity * marks->threshold / 100) {
      load.drain = Drain{Cause::kMemoryPressure, {kUnbounded, under_lower}};
    }
  }

  static void BeginDrain(const scheduling::NodeUsage& usage, const Lines& lines, NodeLoad& load) {
    Drain drain{Cause::kHighLoad, {kUnbounded, kUnbounded}};
    for (const Resource resource : kResources) {
      if (usage.least[resource] > lines.high[resource] &&
          load.level[resource] > lines.high[resource]) {
        drain.goal[resource] = lines.drain[resource];
        load.drain = drain;
      }
    }
  }

  // The first eviction breaks the window, so the rest of a drain rests on its last move. That move
  // also caps the level: only a new window may show that more must go than was known then.
  static void ContinueDrain(const Move& last, NodeLoad& load) {
    if (load.drain) {
      load.drain->begun = true;
      return;
    }
    const Load level = Min(load.level, last.source_after);
    if (level.Within(last.source_goal)) return;
    load.level = level;
    load.drain = Drain{last.cause, last.source_goal, true};
  }

  const NodeIndex& index_;
  const Context& context_;
  std::vector<std::vector<const InFlightMove*>> departures_;
  std::vector<std::optional<scheduling::NodeUsage>> usage_;
  std::vector<Arrivals> arriving_;
  std::vector<Lines> percents_;  // By policy.
};

}  // namespace

double ThresholdAt(double percent, double whole) { return std::trunc(percent * 0.01 * whole); }

std::vector<NodeLoad> AssessNodes(const NodeIndex& index, const MoveLog& move_log,
                                  const Context& context) {
  const Assessor assessor(index, move_log, context);
  std::vector<NodeLoad> loads;
  loads.reserve(index.nodes().size());
  for (NodeId node = 0; node < index.nodes().size(); ++node) {
    loads.push_back(assessor.Assess(node));
  }
  return loads;
}

}  // namespace ballast::rebalancer
