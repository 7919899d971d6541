#pragma once

#include "api/autoscaler.h"
#include "encoding/json_view.h"

namespace ballast::kube {

[[nodiscard]] ObjectRef DecodeRef(JsonView ref);

// Fills in as much of `spec` as the object allows, with the API's defaults, and validates it.
Result<Ok> DecodeSpec(JsonView object, AutoscalerSpec& spec);

}  // namespace ballast::kube
