#include "cmd/replay/manifest.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "api/status.h"
#include "cmd/autoscaler_crd.h"
#include "encoding/json.h"
#include "encoding/yaml.h"
#include "kube/codec/autoscaler_spec.h"
#include "replay/csv_cells.h"

namespace ballast::cmd {
namespace {

using nlohmann::json;
using replay::Quoted;

constexpr std::string_view kNativeKindName = "HorizontalPodAutoscaler";

std::string ManifestName(const json& object) { return TextOf(FieldOf(object, "metadata"), "name"); }

void CollectAutoscalers(const json& document, std::vector<json>& found) {
  const std::string kind = TextOf(document, "kind");
  if (kind == kNativeKindName || kind == "Autoscaler") found.push_back(document);
  for (const json& item : FieldOf(document, "items")) CollectAutoscalers(item, found);
}

Result<json> ChooseAutoscaler(const std::vector<json>& documents, const std::string& name) {
  std::vector<json> found;
  for (const json& document : documents) CollectAutoscalers(document, found);
  if (found.empty())
    return Error{"no document in it has kind: HorizontalPodAutoscaler or kind: Autoscaler"};
  constexpr std::size_t kMaxNamed = 10;
  std::vector<std::string> names;
  for (const json& each : found) {
    if (names.size() < kMaxNamed) names.push_back(Quoted(ManifestName(each)));
  }
  std::erase_if(found,
                [&](const json& each) { return !name.empty() && ManifestName(each) != name; });
  if (found.size() == 1) return found.front();
  if (!found.empty() && !name.empty())
    return Error{"several autoscalers are called " + Quoted(name)};
  return Error{fmt::format("give --name with one of its autoscalers: {}", fmt::join(names, ", "))};
}

json CpuMetric(const json& percent) {
  const json target = {{"type", "Utilization"}, {"averageUtilization", percent}};
  return {{"type", "Resource"}, {"resource", {{"name", "cpu"}, {"target", target}}}};
}

Result<Ok> ConvertNative(json& object) {
  json& spec = object["spec"];
  const std::string version = TextOf(object, "apiVersion");
  if (version == "autoscaling/v1") {
    constexpr const char* kTarget = "targetCPUUtilizationPercentage";
    if (spec.contains("metrics") || spec.contains("behavior")) {
      return Error{"spec.metrics and spec.behavior need apiVersion autoscaling/v2"};
    }
    const json& annotations = FieldOf(FieldOf(object, "metadata"), "annotations");
    if (annotations.contains("autoscaling.alpha.kubernetes.io/metrics") ||
        annotations.contains("autoscaling.alpha.kubernetes.io/behavior")) {
      return Error{
          "part of its spec is in annotations; export it with kubectl get hpa.v2.autoscaling"};
    }
    if (spec.contains(kTarget)) spec["metrics"] = json::array({CpuMetric(spec[kTarget])});
    spec.erase(kTarget);
  } else if (version != "autoscaling/v2" && version != "autoscaling/v2beta2") {
    return Error{
        fmt::format("apiVersion {} is not read; write it as autoscaling/v2", Quoted(version))};
  }
  for (const char* field : {"tuning", "mode", "schedules", "fallback", "forecast"}) {
    if (!spec.contains(field)) continue;
    return Error{
        fmt::format("spec.{} needs kind: Autoscaler and apiVersion: ballast.dev/v1alpha1", field)};
  }
  return Ok{};
}

// Decoding takes a misspelt field or a quoted number for an absent one, and would use a default.
Result<Ok> CheckFields(const json& value, const json& schema, const std::string& path) {
  if (value.is_null()) return Ok{};
  const std::string type = TextOf(schema, "type");
  if (type == "integer" && !value.is_number_integer()) {
    return Error{path + " must be a whole number, without quotes"};
  }
  if (type == "boolean" && !value.is_boolean()) return Error{path + " must be true or false"};
  if (type == "array" && !value.is_array()) return Error{path + " must be a list"};
  if (type == "object" && !value.is_object()) return Error{path + " must be a mapping"};
  const json& fields = FieldOf(schema, "properties");
  if (!value.is_array() && fields.is_null()) return Ok{};
  for (const auto& [key, item] : value.items()) {
    if (value.is_object() && !fields.contains(key)) {
      return Error{fmt::format("{} has no field {}", path, Quoted(key))};
    }
    Result<Ok> checked =
        value.is_array()
            ? CheckFields(item, FieldOf(schema, "items"), fmt::format("{}[{}]", path, key))
            : CheckFields(item, fields[key], fmt::format("{}.{}", path, key));
    if (!checked) return checked;
  }
  return Ok{};
}

json SpecSchema() {
  const json definition = ParseYaml(kAutoscalerCrd)->front();
  return definition.at("/spec/versions/0/schema/openAPIV3Schema/properties/spec"_json_pointer);
}

// Leaves out the quotes only where no YAML reader could take the text for anything else.
std::string ScalarYaml(const json& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  const std::string word = boost::to_lower_copy(text);
  const std::set<std::string_view> keywords = {"y",   "n",    "yes",   "no",  "on",
                                               "off", "true", "false", "null"};
  const bool plain =
      word.find_first_of("abcdefghijklmnopqrstuvwxyz") == 0 && !keywords.contains(word) &&
      word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_./-") == std::string::npos;
  return plain ? text : Serialize(value);
}

// What follows a key's colon or an item's dash. yaml-cpp's emitter is not used, because it leaves
// strings such as "true" and "10" unquoted, which changes their type when they are pasted.
std::string BlockYaml(const json& value, const std::string& indent, bool after_dash = false) {
  if (!value.is_structured() || value.empty()) return ' ' + ScalarYaml(value) + '\n';
  std::string yaml;
  for (const auto& [key, item] : value.items()) {
    yaml += !yaml.empty() ? indent : after_dash ? " " : '\n' + indent;
    yaml += value.is_array() ? "-" : ScalarYaml(key) + ':';
    yaml += BlockYaml(item, indent + "  ", value.is_array());
  }
  return yaml;
}

}  // namespace

Result<Manifest> ParseManifest(const std::string& text, const std::string& name) {
  const Result<std::vector<json>> documents = ParseYaml(text);
  if (!documents) return documents.error();
  Result<json> object = ChooseAutoscaler(*documents, name);
  if (!object) return object.error();
  json& spec = (*object)["spec"];
  if (!spec.is_object()) return Error{"the autoscaler has no spec"};
  if (TextOf(*object, "kind") == kNativeKindName) {
    if (const Result<Ok> converted = ConvertNative(*object); !converted) return converted.error();
  }
  if (const Result<Ok> checked = CheckFields(spec, SpecSchema(), "spec"); !checked) {
    return checked.error();
  }
  const Result<JsonDocument> parsed = JsonDocument::Parse(Serialize(*object));
  if (!parsed) return parsed.error();
  Manifest manifest{.name = ManifestName(*object), .written = spec};
  if (const Result<Ok> read = kube::DecodeSpec(parsed->root(), manifest.spec); !read)
    return read.error();
  for (const Schedule& schedule : manifest.spec.schedules) {
    if (schedule.problem.empty()) continue;
    return Error{fmt::format("schedule {}: {}", Quoted(schedule.name), schedule.problem)};
  }
  return manifest;
}

std::string TunedYaml(const Manifest& manifest, const replay::SweepParameters& parameters,
                      double pod_capacity) {
  const std::size_t index = *replay::ReplayedMetric(manifest.spec);
  const MetricSpec& metric = manifest.spec.metrics[index];
  const std::int64_t target = replay::TargetFor(metric, parameters.target_percent, pod_capacity);
  json metrics = FieldOf(manifest.written, "metrics");
  if (metrics.empty()) metrics = json::array({CpuMetric(target)});
  metrics[index][InfoOf(metric.type).block]["target"] =
      metric.is_resource()
          ? json{{"type", "Utilization"}, {"averageUtilization", target}}
          : json{{"type", "AverageValue"}, {"averageValue", FormatAmount(metric, target)}};
  json behavior = FieldOf(manifest.written, "behavior");
  for (const char* side : {"scaleUp", "scaleDown"}) {
    behavior[side]["tolerance"] = fmt::format("{}m", parameters.tolerance_percent * 10);
  }
  behavior["scaleDown"]["stabilizationWindowSeconds"] = parameters.downscale_window.count();
  return "spec:" + BlockYaml({{"metrics", metrics}, {"behavior", behavior}}, "  ");
}

}  // namespace ballast::cmd
