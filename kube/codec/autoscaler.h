#pragma once

#include <memory>

#include "api/autoscaler.h"
#include "api/status.h"
#include "encoding/json_view.h"
#include "http/url.h"

namespace ballast::kube {

enum class AutoscalerKind : std::uint8_t { kNative, kCustom };

[[nodiscard]] std::string_view NameOf(AutoscalerKind kind);
[[nodiscard]] const Resource& ResourceOf(AutoscalerKind kind);

// A native HPA or an Autoscaler.
struct AutoscalerObject {
  std::string name;
  std::string uid;
  std::string version;
  std::int64_t generation = 0;
  Timestamp created{};
  AutoscalerSpec spec;
  std::string problem;  // Why the spec cannot be acted on, if it cannot.
  AutoscalerStatus status;
  std::optional<Timestamp> stock_wrote_at;  // The stock controller's latest write of the status.
  // The text of `status.forecast.model`, or null. It is large, so `status` leaves it out.
  std::shared_ptr<const std::string> forecast_model;
};

// Applies the API's defaults, so it also reads a manifest that no server has seen.
[[nodiscard]] AutoscalerObject DecodeAutoscaler(JsonView object);

// A merge patch for the status subresource that turns `stored.status` into `status`, and applies
// only to the stored version. The stored forecast model stays unless a new one is given.
[[nodiscard]] std::string EncodeStatusPatch(AutoscalerKind kind, const AutoscalerObject& stored,
                                            const AutoscalerStatus& status,
                                            const std::string* forecast_model = nullptr);

}  // namespace ballast::kube
