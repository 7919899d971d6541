#include "kube/codec/status.h"

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "encoding/json.h"

namespace ballast::kube {
namespace {

using nlohmann::json;

json EncodeScaleEvents(const std::vector<StoredScaleEvent>& events) {
  json list;
  for (const StoredScaleEvent& event : events) {
    json& each =
        list.emplace_back(json{{"time", FormatTimestamp(event.at)}, {"change", event.change}});
    if (!event.certain) each["unconfirmed"] = true;
  }
  return list;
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

json EncodeScheduleStatus(const ScheduleStatus& status) {
  if (!status.next) return nullptr;
  json active;
  for (const WindowEdge& each : status.active)
    active.push_back({{"name", each.name}, {"end", FormatTimestamp(each.at)}});
  return {{"active", active},
          {"next", {{"name", status.next->name}, {"start", FormatTimestamp(status.next->at)}}}};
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

}  // namespace

json EncodeConditions(const Conditions& conditions) {
  json list;
  for (const Condition& each : conditions.list()) {
    list.push_back({{"type", each.type()},
                    {"status", each.status ? "True" : "False"},
                    {"reason", each.reason()},
                    {"message", each.message()},
                    {"lastTransitionTime", FormatTimestamp(each.changed)}});
  }
  return list;
}

std::string EncodeStatusPatch(const AutoscalerObject& stored, const AutoscalerStatus& status,
                              const std::string* forecast_model) {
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
  const bool custom = stored.kind == AutoscalerKind::kCustom;
  if (custom) {
    out["reference"] = stored.spec.target.kind + '/' + stored.spec.target.name;
    out["targets"] = SummarizeMetrics(stored.spec, status);
    out["schedule"] = EncodeScheduleStatus(status.schedule);
    if (status.forecast || stored.status.forecast)
      out["forecast"] = EncodeForecastStatus(status.forecast, forecast_model);
  }
  // `field` is where an Autoscaler keeps it, and `annotation` where a native HPA does.
  const auto store = [&](const char* field, const char* annotation, const json& value) {
    (custom ? out[field] : patch["metadata"]["annotations"][annotation]) = value;
  };
  if (const auto until = status.stabilized_until; until != stored.status.stabilized_until)
    store("stabilizedUntil", kStabilizedAnnotation, until ? json(FormatTimestamp(*until)) : json());
  if (status.scale_events != stored.status.scale_events) {
    json events = EncodeScaleEvents(status.scale_events);
    if (!custom && !events.is_null())
      events = Serialize({{"version", kEventsFormat}, {"events", events}});
    store("scaleEvents", kEventsAnnotation, events);
  }
  return Serialize(patch);
}

}  // namespace ballast::kube
