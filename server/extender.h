#pragma once

#include "http/listener.h"
#include "rebalancer/node_load_snapshot.h"

namespace ballast::server {

// A request holds one pod and the names of up to 5,000 nodes.
inline constexpr std::size_t kMaxExtenderRequestBytes = std::size_t{4} << 20;

// Serves the scheduler's /filter and /prioritize calls. With no `loads` it has no opinion, so
// scheduling never waits for us. Safe on any thread.
[[nodiscard]] http::Response ServeExtender(const rebalancer::NodeLoadSnapshot* loads,
                                           const http::IncomingRequest& request);

}  // namespace ballast::server
