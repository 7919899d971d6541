#pragma once

#include "cmd/flag_checks.h"
#include "controller/rebalancer/rebalance_controller.h"

// The flags that decide a plan, for the controller and for `ballast plan`.
namespace ballast::cmd {

[[nodiscard]] FlagGroup RebalanceThresholdFlags();
[[nodiscard]] FlagGroup RebalanceMoveFlags();

// A `scope` narrows the pods that may move to that namespace.
[[nodiscard]] controller::RebalanceController::Options TakeRebalancerOptions(
    FlagChecks& checks, const std::string& scope);

}  // namespace ballast::cmd
