#pragma once

#include "controller/manager.h"
#include "http/listener.h"

namespace ballast::server {

// Serves /metrics, /healthz and /readyz. Loop only, so a loop that has hung fails the health check.
[[nodiscard]] http::Response ServeStatus(controller::Manager& manager,
                                         const http::IncomingRequest& request);

}  // namespace ballast::server
