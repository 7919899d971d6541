#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "kube/codec/autoscaler.h"

namespace ballast::kube {

[[nodiscard]] nlohmann::json EncodeConditions(const Conditions& conditions);

// A merge patch for the status subresource that turns `stored.status` into `status`, and applies
// only to the stored version. The stored forecast model stays unless a new one is given.
[[nodiscard]] std::string EncodeStatusPatch(const AutoscalerObject& stored,
                                            const AutoscalerStatus& status,
                                            const std::string* forecast_model = nullptr);

}  // namespace ballast::kube
