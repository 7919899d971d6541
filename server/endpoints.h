#pragma once

#include "controller/manager.h"
#include "http/listener.h"

namespace ballast::server {

// Runs some work on the loop, and waits for it.
using RunOnLoop = std::function<void(const std::function<void()>&)>;

// Serves /metrics, /healthz and /readyz from another thread. Each asks the loop, so one that has
// hung fails the health check. /metrics takes a turn for each family, so decisions go on meanwhile.
[[nodiscard]] http::Response ServeStatus(controller::Manager& manager, const RunOnLoop& on_loop,
                                         const http::IncomingRequest& request);

}  // namespace ballast::server
