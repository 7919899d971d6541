#pragma once

#include <memory>
#include <optional>

#include "api/scheduling.h"
#include "encoding/json_view.h"
#include "kube/codec/interner.h"

namespace ballast::kube {

// Reads the placement rules of a pod or of a pod template. Pods that agree share one copy.
class SchedulingDecoder {
 public:
  std::shared_ptr<const PodScheduling> Decode(JsonView pod);

 private:
  Interner<PodScheduling> known_;
};

// From a NodeSelector, which has `nodeSelectorTerms`.
Result<NodeAffinity> DecodeNodeAffinity(JsonView selector);

[[nodiscard]] std::optional<Taint::Effect> DecodeEffect(JsonView effect);

}  // namespace ballast::kube
