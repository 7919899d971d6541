#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/arithmetic.h"
#include "api/labels.h"
#include "api/sparse.h"
#include "api/time.h"

namespace ballast {

// Amounts by resource name.
struct ResourceList {
  std::vector<std::pair<std::string, Milli>> amounts;

  [[nodiscard]] std::optional<Milli> Find(std::string_view resource) const {
    for (const auto& [name, amount] : amounts) {
      if (name == resource) return amount;
    }
    return std::nullopt;
  }
};

struct Container {
  // A sidecar is an init container with `restartPolicy: Always`.
  enum class Role : std::uint8_t { kApplication, kSidecar, kInit };

  std::string name;
  Role role = Role::kApplication;
  ResourceList requests;
  ResourceList limits;
};

// What a pod asks for. Pods of one template share one copy.
struct PodResources {
  std::vector<Container> containers;  // Application containers, then init containers in order.
  ResourceList pod_requests;
  ResourceList overhead;
  ResourceList pod_limits;

  // What the scheduler reserves: the pod-level request, or else the larger of the running set and
  // the peak init step; plus overhead. Nothing if the resource is named nowhere.
  [[nodiscard]] std::optional<Milli> EffectiveRequest(std::string_view resource) const;
};

// The owner reference marked as controller.
struct Owner {
  std::string group;
  std::string kind;
  std::string name;
  std::string uid;

  bool operator==(const Owner&) const = default;
};

// A pod's labels and controller. Pods with equal ones share one copy.
struct PodIdentity {
  Labels labels;
  std::optional<Owner> owner;
};

enum class Phase : std::uint8_t { kPending, kRunning, kSucceeded, kFailed, kUnknown };
enum class Readiness : std::uint8_t { kUnreported, kTrue, kFalse, kUnknown };

struct PodScheduling;

// The pod fields that only the rebalancer and Spread use.
struct PodPlacement {
  std::string uid;
  std::string node_name;  // Empty until the pod is bound.
  std::shared_ptr<const PodScheduling> scheduling;
  std::optional<std::int32_t> deletion_cost;
  bool deletion_cost_is_ours = false;
};

struct Pod {
  std::string name;
  std::shared_ptr<const PodIdentity> identity;
  std::shared_ptr<const PodResources> resources;
  std::optional<Timestamp> start_time;
  Timestamp readiness_changed{};
  Phase phase = Phase::kPending;
  Readiness readiness = Readiness::kUnreported;
  bool terminating = false;
  bool unschedulable = false;  // The scheduler has tried, and found no node.

  Sparse<PodPlacement> placement;  // Empty unless the rebalancer is on or a Spread exists.

  [[nodiscard]] bool finished() const {
    return phase == Phase::kSucceeded || phase == Phase::kFailed;
  }
};

}  // namespace ballast
