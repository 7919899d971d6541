#pragma once

#include "rebalancer/plan.h"

namespace ballast::cmd {

// What `ballast plan` prints: each node's load before and after, the moves, and what stands in the
// way of the nodes that cannot be helped.
[[nodiscard]] std::string PlanAsText(const rebalancer::Plan& plan);
[[nodiscard]] std::string PlanAsJson(const rebalancer::Plan& plan);

}  // namespace ballast::cmd
