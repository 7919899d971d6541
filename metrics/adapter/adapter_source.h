#pragma once

#include <string_view>

#include "metrics/query_pool.h"

namespace ballast::metrics {

// The query for a Pods, Object or External metric, to the custom or external metrics API. Pending
// while discovery is under way. Whatever the spec's names hold, the path stays inside `ns`.
Loadable<Query, MetricError> AdapterQuery(const ClusterApis& cluster, std::string_view ns,
                                          const ReadRequest& request);

}  // namespace ballast::metrics
