#pragma once

#include "cluster/cluster_set.h"
#include "controller/interfaces.h"

namespace ballast::controller {

// Lets an autoscaler that targets a Spread count the pods of all its members as one workload.
[[nodiscard]] PodSource::Factory SpreadPodSources(cluster::ClusterSet& clusters);

}  // namespace ballast::controller
