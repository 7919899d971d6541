#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/autoscaler.h"
#include "api/status.h"
#include "encoding/json_view.h"
#include "kube/resource.h"

namespace ballast::kube {

enum class AutoscalerKind : std::uint8_t { kNative, kCustom };

inline constexpr std::array kAutoscalerKinds = {AutoscalerKind::kNative, AutoscalerKind::kCustom};

[[nodiscard]] std::string_view NameOf(AutoscalerKind kind);
[[nodiscard]] const Resource& ResourceOf(AutoscalerKind kind);

// A native HPA has no status fields for `scaleEvents`, `stabilizedUntil` and `targetUID`, and its
// owner may rewrite its metadata at any time. They follow this marker as JSON, at the end of its
// first condition's message: only the controller writes there, and stock's would simply drop them.
inline constexpr std::string_view kStateMarker = "; ballast.dev/state=";
inline constexpr int kStateFormat = 1;
// Where release 0.1.0 kept the events, as {"version": 1, "events": [...]}. It is read until a
// condition has the marker. It is never removed, since a GitOps tool may put it back.
inline constexpr const char* kEventsAnnotation = "ballast.dev/scale-events";

// The latest write of a native HPA's status by anyone but us, as its `managedFields` have it.
// Whoever may edit the HPA can forge that.
struct ForeignWrite {
  Timestamp at{};
  bool by_stock = false;  // The writer is a program known to contain the stock controller.

  auto operator<=>(const ForeignWrite&) const = default;
};

// A native HPA or an Autoscaler.
struct AutoscalerObject {
  AutoscalerKind kind = AutoscalerKind::kNative;
  bool has_events_annotation = false;
  std::string name;
  std::string uid;
  std::string version;
  std::int64_t generation = 0;
  Timestamp created{};
  AutoscalerSpec spec;
  std::string problem;  // Why the spec cannot be acted on, if it cannot.
  AutoscalerStatus status;
  ForeignWrite foreign_write;  // At the epoch if there is none.
  // The text of `status.forecast.model`, or null. It is large, so `status` leaves it out.
  std::shared_ptr<const std::string> forecast_model;

  // Such as "Autoscaler web".
  [[nodiscard]] std::string Title() const { return std::string(NameOf(kind)) + ' ' + name; }
};

// Applies the API's defaults, so it also reads a manifest that no server has seen.
[[nodiscard]] AutoscalerObject DecodeAutoscaler(AutoscalerKind kind, JsonView object);

}  // namespace ballast::kube
