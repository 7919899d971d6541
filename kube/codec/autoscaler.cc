#include "kube/codec/autoscaler.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kube/codec/autoscaler_spec.h"
#include "kube/codec/object.h"

namespace ballast::kube {
namespace {

std::vector<StoredScaleEvent> DecodeScaleEvents(JsonView list) {
  std::vector<StoredScaleEvent> events;
  for (const JsonView each : list.Items()) {
    const auto at = ParseTimestamp(each["time"].Text());
    const auto change = each["change"].Int();
    if (at && change) events.push_back({*at, *change, !each["unconfirmed"].IsTrue()});
  }
  return events;
}

std::optional<MetricStatus> DecodeMetricStatus(JsonView entry) {
  const JsonView current = entry[InfoOf(MetricTypeNamed(entry["type"].Text())).block]["current"];
  const auto value = DecodeQuantity(current["value"] ? current["value"] : current["averageValue"]);
  if (!value) return std::nullopt;
  return MetricStatus{value->ToMilli(), current["averageUtilization"].Int()};
}

ScheduleStatus DecodeScheduleStatus(JsonView in) {
  const auto edge = [](JsonView window, const char* time) {
    return WindowEdge{window["name"].String(),
                      ParseTimestamp(window[time].Text()).value_or(Timestamp{})};
  };
  ScheduleStatus status;
  for (const JsonView each : in["active"].Items()) status.active.push_back(edge(each, "end"));
  if (in["next"]) status.next = edge(in["next"], "start");
  return status;
}

std::optional<ForecastStatus> DecodeForecastStatus(JsonView in) {
  if (!in) return std::nullopt;
  return ForecastStatus{ForecastStateNamed(in["state"].Text()), in["replicas"].Int().value_or(0),
                        in["errorPercent"].Int().value_or(0), in["leadSeconds"].Int().value_or(0)};
}

// The fields that the status of a native HPA lacks.
void DecodeState(JsonView in, AutoscalerStatus& status) {
  status.stabilized_until = ParseTimestamp(in["stabilizedUntil"].Text());
  status.scale_events = DecodeScaleEvents(in["scaleEvents"]);
  if (const JsonView uid = in["targetUID"]) status.target_uid = uid.String();
}

AutoscalerStatus DecodeStatus(JsonView in) {
  AutoscalerStatus status{.observed_generation = in["observedGeneration"].Int64().value_or(0),
                          .current_replicas = in["currentReplicas"].Int().value_or(0),
                          .desired_replicas = in["desiredReplicas"].Int().value_or(0),
                          .last_scale_time = ParseTimestamp(in["lastScaleTime"].Text()),
                          .conditions = DecodeConditions(in["conditions"]),
                          .schedule = DecodeScheduleStatus(in["schedule"]),
                          .forecast = DecodeForecastStatus(in["forecast"])};
  DecodeState(in, status);
  for (const JsonView each : in["currentMetrics"].Items())
    status.metrics.push_back(DecodeMetricStatus(each));
  return status;
}

// False if no condition has the marker.
bool DecodeStateInCondition(AutoscalerStatus& status) {
  if (status.conditions.list().empty()) return false;
  const Condition first = status.conditions.list().front();
  const std::string_view message = first.message();
  const std::size_t marker = message.rfind(kStateMarker);
  if (marker == std::string_view::npos) return false;
  const Result<JsonDocument> state =
      JsonDocument::Parse(message.substr(marker + kStateMarker.size()));
  if (state && state->root()["version"].Int() == kStateFormat) DecodeState(state->root(), status);
  status.conditions.Set(first.type(), first.status, first.reason(), message.substr(0, marker), {});
  return true;
}

void DecodeNativeState(JsonView events_annotation, AutoscalerStatus& status) {
  if (DecodeStateInCondition(status)) return;
  const Result<JsonDocument> stored = JsonDocument::Parse(events_annotation.Text());
  if (stored && stored->root()["version"].Int() == 1)
    status.scale_events = DecodeScaleEvents(stored->root()["events"]);
  // With no condition to carry it, the intent of a first change is in the stock fields.
  const int change = status.desired_replicas - status.current_replicas;
  if (status.conditions.list().empty() && status.last_scale_time && change != 0)
    status.scale_events.push_back({*std::exchange(status.last_scale_time, {}), change, false});
}

ForeignWrite LatestForeignWrite(JsonView metadata) {
  constexpr auto kStockPrograms =
      std::to_array<std::string_view>({"kube-controller-manager", "k3s", "kubelite", "hyperkube"});
  ForeignWrite latest;
  for (const JsonView entry : metadata["managedFields"].Items()) {
    const std::string_view manager = entry["manager"].Text();
    if (manager == "ballast" || entry["subresource"].Text() != "status") continue;
    latest = std::max(latest, {ParseTimestamp(entry["time"].Text()).value_or(Timestamp{}),
                               std::ranges::contains(kStockPrograms, manager)});
  }
  return latest;
}

}  // namespace

std::string_view NameOf(AutoscalerKind kind) {
  return kind == AutoscalerKind::kNative ? "HorizontalPodAutoscaler" : "Autoscaler";
}

const Resource& ResourceOf(AutoscalerKind kind) {
  static const Resource native{"autoscaling", "v2", "horizontalpodautoscalers"};
  static const Resource custom{"ballast.dev", "v1alpha1", "autoscalers"};
  return kind == AutoscalerKind::kNative ? native : custom;
}

AutoscalerObject DecodeAutoscaler(AutoscalerKind kind, JsonView object) {
  const JsonView metadata = object["metadata"];
  AutoscalerObject record{
      .kind = kind,
      .name = metadata["name"].String(),
      .uid = metadata["uid"].String(),
      .version = metadata["resourceVersion"].String(),
      .generation = metadata["generation"].Int64().value_or(0),
      .created = ParseTimestamp(metadata["creationTimestamp"].Text()).value_or(Timestamp{}),
      .status = DecodeStatus(object["status"]),
      .foreign_write = LatestForeignWrite(metadata)};
  if (kind == AutoscalerKind::kNative) {
    const JsonView annotation = metadata["annotations"][kEventsAnnotation];
    record.has_events_annotation = static_cast<bool>(annotation);
    DecodeNativeState(annotation, record.status);
  }
  if (const JsonView model = object["status"]["forecast"]["model"])
    record.forecast_model = std::make_shared<const std::string>(model.Text());
  if (const Result<Ok> read = DecodeSpec(object, record.spec); !read)
    record.problem = read.error().message;
  return record;
}

}  // namespace ballast::kube
