#include "kube/codec/autoscaler.h"

#include <nlohmann/json.hpp>

#include "encoding/yaml.h"
#include "kube/codec/autoscaler_spec.h"
#include "kube/codec/object.h"

namespace ballast::kube {
namespace {

using nlohmann::json;

// A native HPA has no status field for recent scale events, but its status subresource takes
// annotations. The value is {"version": 1, "events": [...]}, with events as in an Autoscaler.
constexpr const char* kEventsAnnotation = "ballast.dev/scale-events";
constexpr int kEventsFormat = 1;

std::vector<StoredScaleEvent> DecodeScaleEvents(JsonView list) {
  std::vector<StoredScaleEvent> events;
  for (const JsonView each : list.Items()) {
    const auto at = ParseTimestamp(each["time"].Text());
    const auto change = each["change"].Int();
    if (at && change) events.push_back({*at, *change, !each["unconfirmed"].IsTrue()});
  }
  return events;
}

json EncodeScaleEvents(const std::vector<StoredScaleEvent>& events) {
  json list;
  for (const StoredScaleEvent& event : events) {
    json& each =
        list.emplace_back(json{{"time", FormatTimestamp(event.at)}, {"change", event.change}});
    if (!event.certain) each["unconfirmed"] = true;
  }
  return list;
}

std::optional<MetricStatus> DecodeMetricStatus(JsonView entry) {
  const JsonView current = entry[BlockNameOf(MetricTypeNamed(entry["type"].Text()))]["current"];
  const auto value = DecodeQuantity(current["value"] ? current["value"] : current["averageValue"]);
  if (!value) return std::nullopt;
  return MetricStatus{value->ToMilli(), current["averageUtilization"].Int()};
}

json EncodeMetricStatus(const MetricSpec& metric, const std::optional<MetricStatus>& status) {
  if (!status) return {{"type", ""}};
  json source;
  source["current"][metric.target_type == TargetType::kValue ? "value" : "averageValue"] =
      FormatAmount(metric, status->value);
  if (status->utilization) source["current"]["averageUtilization"] = *status->utilization;
  if (!metric.is_native()) {
    source[InfoOf(metric.type).subject_field] = metric.subject();
  } else {
    (metric.is_resource() ? source : source["metric"])["name"] = metric.name;
  }
  if (metric.type == MetricType::kContainerResource) source["container"] = metric.container;
  if (!metric.detail->selector_json.empty())
    source["metric"]["selector"] = json::parse(metric.detail->selector_json);
  if (metric.type == MetricType::kObject) {
    source["describedObject"] = {{"apiVersion", metric.detail->described.api_version},
                                 {"kind", metric.detail->described.kind},
                                 {"name", metric.detail->described.name}};
  }
  return {{"type", InfoOf(metric.type).name}, {InfoOf(metric.type).block, std::move(source)}};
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

json EncodeScheduleStatus(const ScheduleStatus& status) {
  if (!status.next) return nullptr;
  json active;
  for (const WindowEdge& each : status.active)
    active.push_back({{"name", each.name}, {"end", FormatTimestamp(each.at)}});
  return {{"active", active},
          {"next", {{"name", status.next->name}, {"start", FormatTimestamp(status.next->at)}}}};
}

std::optional<ForecastStatus> DecodeForecastStatus(JsonView in) {
  if (!in) return std::nullopt;
  return ForecastStatus{ForecastStateNamed(in["state"].Text()), in["replicas"].Int().value_or(0),
                        in["errorPercent"].Int().value_or(0), in["leadSeconds"].Int().value_or(0)};
}

json EncodeForecastStatus(const std::optional<ForecastStatus>& status, const std::string* model) {
  if (!status) return nullptr;
  json out = {{"state", NameOf(status->state)},
              {"inUse", status->in_use()},
              {"replicas", status->replicas},
              {"errorPercent", status->error_percent},
              {"leadSeconds", status->lead_seconds}};
  if (model != nullptr) out["model"] = *model;
  return out;
}

AutoscalerStatus DecodeStatus(JsonView object) {
  const JsonView in = object["status"];
  AutoscalerStatus status{.observed_generation = in["observedGeneration"].Int64().value_or(0),
                          .current_replicas = in["currentReplicas"].Int().value_or(0),
                          .desired_replicas = in["desiredReplicas"].Int().value_or(0),
                          .last_scale_time = ParseTimestamp(in["lastScaleTime"].Text()),
                          .conditions = DecodeConditions(in["conditions"]),
                          .scale_events = DecodeScaleEvents(in["scaleEvents"]),
                          .schedule = DecodeScheduleStatus(in["schedule"]),
                          .forecast = DecodeForecastStatus(in["forecast"])};
  for (const JsonView each : in["currentMetrics"].Items())
    status.metrics.push_back(DecodeMetricStatus(each));
  const JsonView annotation = object["metadata"]["annotations"][kEventsAnnotation];
  // An Autoscaler that was made from an exported HPA may carry the annotation too.
  if (!annotation || object["kind"].Text() == NameOf(AutoscalerKind::kCustom)) return status;
  const Result<JsonDocument> stored = JsonDocument::Parse(annotation.Text());
  if (stored && stored->root()["version"].Int() == kEventsFormat) {
    status.scale_events = DecodeScaleEvents(stored->root()["events"]);
  }
  return status;
}

std::optional<Timestamp> LatestStockWrite(JsonView metadata) {
  std::optional<Timestamp> latest;
  for (const JsonView entry : metadata["managedFields"].Items()) {
    const std::string_view manager = entry["manager"].Text();
    // k3s runs the stock controller inside its own binary.
    if ((manager == "kube-controller-manager" || manager == "k3s") &&
        entry["subresource"].Text() == "status") {
      latest = std::max(latest, ParseTimestamp(entry["time"].Text()));
    }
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

AutoscalerObject DecodeAutoscaler(JsonView object) {
  const JsonView metadata = object["metadata"];
  AutoscalerObject record{
      .name = metadata["name"].String(),
      .uid = metadata["uid"].String(),
      .version = metadata["resourceVersion"].String(),
      .generation = metadata["generation"].Int64().value_or(0),
      .created = ParseTimestamp(metadata["creationTimestamp"].Text()).value_or(Timestamp{}),
      .status = DecodeStatus(object),
      .stock_wrote_at = LatestStockWrite(metadata)};
  if (const JsonView model = object["status"]["forecast"]["model"])
    record.forecast_model = std::make_shared<const std::string>(model.Text());
  if (const Result<Ok> read = DecodeSpec(object, record.spec); !read)
    record.problem = read.error().message;
  return record;
}

std::string EncodeStatusPatch(AutoscalerKind kind, const AutoscalerObject& stored,
                              const AutoscalerStatus& status, const std::string* forecast_model) {
  json patch = {{"metadata", {{"resourceVersion", stored.version}}}};
  json& out = patch["status"];
  out["currentReplicas"] = status.current_replicas;
  out["desiredReplicas"] = status.desired_replicas;
  if (status.observed_generation > 0) out["observedGeneration"] = status.observed_generation;
  if (status.last_scale_time) out["lastScaleTime"] = FormatTimestamp(*status.last_scale_time);
  if (status.conditions != stored.status.conditions)
    out["conditions"] = EncodeConditions(status.conditions);
  json& metrics = out["currentMetrics"];
  for (std::size_t i = 0; i < std::min(status.metrics.size(), stored.spec.metrics.size()); ++i) {
    metrics.push_back(EncodeMetricStatus(stored.spec.metrics[i], status.metrics[i]));
  }
  if (kind == AutoscalerKind::kCustom) {
    out["reference"] = stored.spec.target.kind + '/' + stored.spec.target.name;
    out["targets"] = SummarizeMetrics(stored.spec, status);
    out["schedule"] = EncodeScheduleStatus(status.schedule);
    if (status.forecast || stored.status.forecast)
      out["forecast"] = EncodeForecastStatus(status.forecast, forecast_model);
  }
  if (status.scale_events == stored.status.scale_events) return Serialize(patch);
  const json events = EncodeScaleEvents(status.scale_events);
  if (kind == AutoscalerKind::kCustom) {
    out["scaleEvents"] = events;
  } else {
    patch["metadata"]["annotations"][kEventsAnnotation] =
        events.is_null() ? json()
                         : json(Serialize({{"version", kEventsFormat}, {"events", events}}));
  }
  return Serialize(patch);
}

}  // namespace ballast::kube
