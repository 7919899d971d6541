#pragma once

#include "cluster/scale_client.h"
#include "rebalancer/node_load_snapshot.h"

namespace ballast::controller {

// Does PodMover::SetDeletionCosts. It is best effort: a failure delays the scale-down by a moment,
// and never stops it.
[[nodiscard]] Subscription WriteDeletionCosts(const rebalancer::NodeLoadSnapshot& loads,
                                              const cluster::ScaleClient& target,
                                              const kube::Scale& scale, int removals,
                                              const std::function<void()>& on_done);

}  // namespace ballast::controller
