#pragma once

#include "api/reading.h"
#include "kube/codec/scale.h"
#include "recommender/inputs.h"

namespace ballast::controller {

// Why a reconcile cannot go on. It becomes a false condition and a warning event.
struct BlockedCondition {
  std::string_view type;
  std::string_view reason;
  std::string message;
};

// What the caches show for one autoscaler. Valid until the loop's next turn.
struct Inputs {
  const kube::Scale* scale = nullptr;
  recommender::Workload workload;
  std::vector<const Pod*> pods;                  // `workload.pods` points here.
  std::optional<BlockedCondition> pods_unknown;  // Set exactly if `workload.pods_known` is not.
  std::vector<Reading> readings;
  const Error* set_aside = nullptr;  // An object that cannot be read, and makes the view stale.
};

}  // namespace ballast::controller
