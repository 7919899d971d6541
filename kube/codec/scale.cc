#include "kube/codec/scale.h"

#include <algorithm>
#include <utility>

#include "kube/codec/object.h"

namespace ballast::kube {
namespace {

Scale DecodeCounts(JsonView object, Result<Selector> selector) {
  const JsonView metadata = object["metadata"];
  return {metadata["name"].String(),
          metadata["uid"].String(),
          metadata["resourceVersion"].String(),
          std::max(object["spec"]["replicas"].Int().value_or(0), 0),
          object["status"]["replicas"].Int().value_or(0),
          std::move(selector)};
}

}  // namespace

Scale DecodeScale(JsonView scale) {
  return DecodeCounts(scale, Selector::Parse(scale["status"]["selector"].Text()));
}

Scale DecodeWorkload(JsonView workload) {
  Scale scale = DecodeCounts(workload, DecodeSelector(workload["spec"]["selector"]));
  const JsonView status = workload["status"];
  scale.rolling_out =
      status["observedGeneration"].Int64() < workload["metadata"]["generation"].Int64() ||
      status["updatedReplicas"].Int().value_or(scale.status_replicas) < scale.status_replicas;
  return scale;
}

Scale DecodeReplicationController(JsonView controller) {
  return DecodeCounts(controller, DecodeLabelMap(controller["spec"]["selector"]));
}

}  // namespace ballast::kube
