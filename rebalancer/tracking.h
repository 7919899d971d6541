#pragma once

#include <vector>

#include "rebalancer/node_load.h"

namespace ballast::rebalancer {

struct Outcome {
  enum class Kind : std::uint8_t {
    kLanded,  // Bound to a node that stays under its high thresholds.
    kWasted,  // Bound to its source, or to a node that is over a high threshold with it.
    kReady,
    kTimedOut,
  };

  Kind kind;
  InFlightMove tracked;
};

// Updates the move log from the index, backs off from the workloads of wasted and lost moves, and
// returns what has happened since the last call. Call it before each plan.
std::vector<Outcome> TrackMoves(const NodeIndex& index, const Context& context, MoveLog& move_log);

}  // namespace ballast::rebalancer
