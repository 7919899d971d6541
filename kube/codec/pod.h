#pragma once

#include "api/pod.h"
#include "kube/codec/interner.h"
#include "kube/codec/scheduling.h"

namespace ballast::kube {

// Turns pods into compact records that share their common parts. A decoder and its records belong
// to one thread.
class PodDecoder {
 public:
  Pod Decode(JsonView pod);

  // Whether to keep what only rebalancing and Spread need.
  void KeepSchedulingFields(bool keep) { keeps_scheduling_fields_ = keep; }

 private:
  std::shared_ptr<const PodIdentity> InternIdentity(JsonView metadata);
  std::shared_ptr<const PodResources> InternResources(JsonView spec);

  Interner<PodIdentity> identities_;
  Interner<PodResources> resources_;
  SchedulingDecoder scheduling_;
  std::string key_;
  bool keeps_scheduling_fields_ = false;
};

[[nodiscard]] PodResources DecodePodResources(JsonView spec);

// A merge patch that sets the deletion cost and marks it as ours, or removes both.
[[nodiscard]] std::string EncodeDeletionCostPatch(const Pod& pod, std::optional<std::int32_t> cost);

}  // namespace ballast::kube
