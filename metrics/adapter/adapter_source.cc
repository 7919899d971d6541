#include "metrics/adapter/adapter_source.h"

#include <boost/algorithm/string/case_conv.hpp>

#include "kube/codec/object.h"

namespace ballast::metrics {
namespace {

constexpr const char* kCustomApi = "custom.metrics.k8s.io";
constexpr const char* kExternalApi = "external.metrics.k8s.io";

Answer DecodeValues(JsonView reply) {
  Answer answer;
  for (const JsonView item : reply["items"].Items()) {
    const Result<Quantity> value = kube::DecodeQuantity(item["value"]);
    if (!value) return {"malformed answer: " + value.error().message};
    Sample sample{value->ToMilli(), ParseTimestamp(item["timestamp"].Text())};
    if (sample.at <= Timestamp{}) sample.at.reset();
    answer.samples.emplace_back(HashName(item["describedObject"]["name"].Text()), sample);
  }
  return answer;
}

Answer DecodeValuesByPod(JsonView reply) {
  Answer answer = DecodeValues(reply);
  // Of duplicates, the last wins.
  constexpr auto kPod = &std::pair<NameHash, Sample>::first;
  std::ranges::reverse(answer.samples);
  std::ranges::stable_sort(answer.samples, {}, kPod);
  answer.samples.erase(std::ranges::unique(answer.samples, {}, kPod).begin(), answer.samples.end());
  return answer;
}

Answer DecodeOneValue(JsonView reply) {
  Answer answer = DecodeValues(reply);
  if (answer.samples.size() <= 1) return answer;
  return {"the custom metrics API returned " + std::to_string(answer.samples.size()) +
          " values for one object"};
}

std::optional<Result<std::string>> CustomApiVersion(kube::Discovery& discovery) {
  const auto versions = discovery.VersionsOf(kCustomApi);
  if (!versions) return std::nullopt;
  if (!*versions) return Error{versions->error().message + "; is a metrics adapter installed?"};
  for (const std::string& version : **versions) {
    if (version == "v1beta2" || version == "v1beta1") return version;
  }
  discovery.Invalidate(kCustomApi);
  return Error{std::string(kCustomApi) + " serves neither v1beta2 nor v1beta1"};
}

}  // namespace

std::optional<Result<Query>> AdapterQuery(kube::Client& client, kube::Discovery& discovery,
                                          std::string_view ns, const MetricSpec& metric,
                                          const Selector& pods) {
  if (metric.type == MetricType::kExternal) {
    const kube::Resource resource{kExternalApi, "v1beta1", boost::to_lower_copy(metric.name)};
    Query query{&client, kExternalApi, resource.Path(ns), "", DecodeValues};
    kube::AddParameter(query.path, "labelSelector", metric.detail->selector);
    return query;
  }
  const auto version = CustomApiVersion(discovery);
  if (!version) return std::nullopt;
  if (!*version) return version->error();
  Query query{&client, kCustomApi, "", "", DecodeOneValue};
  const std::string tail = '/' + kube::Escape(metric.name);
  if (metric.type == MetricType::kPods) {
    query.path = kube::Resource{kCustomApi, **version, "pods"}.Path(ns) + "/*" + tail;
    query.decode = DecodeValuesByPod;
    kube::AddParameter(query.path, "labelSelector", pods.ToString());
  } else if (metric.detail->described.kind == "Namespace" &&
             metric.detail->described.group().empty()) {
    // Always our own, whatever name the spec gives.
    query.path = kube::Resource{kCustomApi, **version, "metrics"}.Path(ns) + tail;
  } else {
    const auto kind =
        discovery.FindKind(metric.detail->described.group(), metric.detail->described.kind);
    if (!kind) return std::nullopt;
    if (!*kind) return kind->error();
    query.path = kube::Resource{kCustomApi, **version, (*kind)->resource.Name()}.Path(
                     ns, metric.detail->described.name) +
                 tail;
  }
  kube::AddParameter(query.path, "metricLabelSelector", metric.detail->selector);
  return query;
}

}  // namespace ballast::metrics
