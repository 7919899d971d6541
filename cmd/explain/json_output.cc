// Explanations for programs.
#include <nlohmann/json.hpp>

#include "cmd/explain/explanation.h"

namespace ballast::cmd {
namespace {

using nlohmann::json;

json EncodeFindings(const std::vector<Finding>& findings) {
  json list = json::array();
  for (const Finding& finding : findings) {
    json& each = list.emplace_back(json{{"reason", finding.reason}, {"message", finding.message}});
    if (finding.until) each["until"] = FormatTimestamp(*finding.until);
  }
  return list;
}

// In the unit of the metric's target.
json EncodeLevel(const MetricStatus& level) {
  return level.utilization ? json(*level.utilization) : json(InUnits(level.value));
}

json EncodeMetric(const MetricExplanation& metric) {
  constexpr auto kTargetTypes = std::to_array({"Utilization", "AverageValue", "Value"});
  const MetricSpec& spec = metric.spec;
  json out = {{"type", InfoOf(spec.type).name},
              {"name", spec.subject()},
              {"title", TitleOf(spec)},
              {"targetType", kTargetTypes.at(static_cast<std::size_t>(spec.target_type))},
              {"target", spec.target_type == TargetType::kUtilization ? json(spec.target)
                                                                      : json(InUnits(spec.target))},
              {"reason", metric.basis.reason},
              {"message", metric.basis.message},
              {"decides", metric.decides},
              {"fromStatus", metric.from_status}};
  if (metric.reading) {
    out["reading"] = EncodeLevel(*metric.reading);
    out["proposal"] = metric.proposal;
  }
  if (metric.grows_at) out["growsAt"] = EncodeLevel(*metric.grows_at);
  if (metric.shrinks_at) out["shrinksAt"] = EncodeLevel(*metric.shrinks_at);
  for (const PodExplanation& pod : metric.pods) {
    json& each =
        out["pods"].emplace_back(json{{"name", pod.name}, {"standing", NameOf(pod.pod_class)}});
    if (!pod.why.empty()) each["message"] = pod.why;
    if (pod.usage) each["usage"] = InUnits(*pod.usage);
  }
  return out;
}

json EncodeExplanation(const Explanation& explanation) {
  const ObjectRef& target = explanation.spec.target;
  json out = {{"kind", NameOf(explanation.kind)},
              {"namespace", explanation.ns},
              {"name", explanation.name},
              {"time", FormatTimestamp(explanation.at)},
              {"target",
               {{"apiVersion", target.api_version}, {"kind", target.kind}, {"name", target.name}}},
              {"minReplicas", explanation.scheduled.bounds.min},
              {"maxReplicas", explanation.scheduled.bounds.max},
              {"foreignPods", explanation.foreign_pods},
              {"holds", EncodeFindings(explanation.holds)},
              {"problems", EncodeFindings(explanation.problems)},
              {"unknowns", EncodeFindings(explanation.unknowns)},
              {"settings", EncodeFindings(explanation.settings)},
              {"metrics", json::array()},
              {"rules", json::array()}};
  if (explanation.current) out["currentReplicas"] = *explanation.current;
  if (explanation.desired) out["desiredReplicas"] = *explanation.desired;
  if (explanation.proposal) out["proposal"] = *explanation.proposal;
  for (const MetricExplanation& metric : explanation.metrics)
    out["metrics"].push_back(EncodeMetric(metric));
  for (const recommender::Departure departure : explanation.departures)
    out["rules"].push_back(NameOf(departure));
  if (const std::optional<ForecastStatus>& forecast = explanation.status.forecast) {
    out["forecast"] = {{"state", NameOf(forecast->state)},
                       {"replicas", forecast->replicas},
                       {"errorPercent", forecast->error_percent},
                       {"leadSeconds", forecast->lead_seconds}};
  }
  return out;
}

}  // namespace

std::string RenderJson(std::span<const Explanation> explanations) {
  json document = {{"items", json::array()}};
  for (const Explanation& each : explanations) document["items"].push_back(EncodeExplanation(each));
  // As ASCII, so that no control character reaches a terminal this way either.
  return document.dump(2, ' ', true, json::error_handler_t::replace) + '\n';
}

}  // namespace ballast::cmd
