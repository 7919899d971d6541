#pragma once

#include <string>
#include <vector>

#include "spread/plan.h"

namespace ballast::spread {

// A Spread and its members, for tests and benchmarks.
struct SpreadScene {
  SpreadScene(Division division, int replicas) : spec{.replicas = replicas, .division = division} {}

  MemberState& Add(const std::string& name, const std::string& group, int room = 1000,
                   int replicas = 0) {
    spec.members.push_back({name, group, {"apps/v1", "Deployment", name}});
    return states.emplace_back(MemberState{.replicas = replicas, .ready = replicas, .room = room});
  }

  // Plans once and sets the members' counts, which it returns. New pods are not ready.
  std::vector<int> Reconcile(Duration wait = {}) {
    now += wait;
    plan = PlanSpread(spec, "", states, plan.history, {}, now);
    std::vector<int> counts;
    for (std::size_t index = 0; index < states.size(); ++index) {
      MemberState& state = states[index];
      const int count = counts.emplace_back(plan.members[index].replicas);
      state.room = std::max(*state.room + state.replicas - count, 0);
      state.stuck = std::max(state.stuck - std::max(state.replicas - count, 0), 0);
      state.replicas = count;
      state.ready = std::min(state.ready, count);
    }
    return counts;
  }

  // Reconciles, lets the new pods become ready, and reconciles again.
  std::vector<int> Settle(Duration wait = {}) {
    Reconcile(wait);
    for (MemberState& state : states) state.ready = state.replicas - state.stuck;
    return Reconcile();
  }

  SpreadSpec spec;
  std::vector<MemberState> states;
  SpreadPlan plan;
  Instant now;
};

}  // namespace ballast::spread
