#pragma once

#include "kube/client.h"
#include "runtime/subscription.h"

namespace ballast::cmd {

// Runs one command against the cluster that the flags name. `start` is called on the loop, and what
// it returns is kept until `wait`, on this thread, has returned. It is then destroyed on the loop.
Result<Ok> RunSession(kube::RateLimit limit,
                      const std::function<Result<Subscription>(kube::Client&)>& start,
                      const std::function<void()>& wait);

}  // namespace ballast::cmd
