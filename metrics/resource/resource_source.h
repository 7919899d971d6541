#pragma once

#include <memory>

#include "metrics/source.h"

namespace ballast::metrics {

// For a Resource or ContainerResource metric, which is read from the cluster's UsageCache.
[[nodiscard]] std::unique_ptr<Watch> StartResourceWatch(WatchRequest request);

}  // namespace ballast::metrics
