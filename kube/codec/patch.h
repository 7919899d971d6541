#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kube/codec/node.h"

// The bodies of writes, other than statuses.
namespace ballast::kube {

// A merge patch that applies only to the version that was read, so it is safe to arrive twice.
[[nodiscard]] std::string EncodeScalePatch(std::string_view version, int replicas);

// A merge patch that adds or removes one PreferNoSchedule taint, and applies only to the version
// that was read.
[[nodiscard]] std::string EncodeSoftTaintPatch(const NodeObject& node, std::string_view key,
                                               bool present);

// A merge patch that sets the deletion cost and marks it as ours, or removes both.
[[nodiscard]] std::string EncodeDeletionCostPatch(const Pod& pod, std::optional<std::int32_t> cost);

// An Eviction that applies only to this very pod, not to a later one of its name.
[[nodiscard]] std::string EncodeEviction(std::string_view ns, const Pod& pod);

}  // namespace ballast::kube
