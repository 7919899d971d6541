#include "metrics/adapter/adapter_source.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <string>
#include <utility>

#include "api/kind.h"
#include "kube/codec/object.h"
#include "kube/discovery.h"
#include "metrics/http_query.h"

namespace ballast::metrics {
namespace {

constexpr const char* kCustomApi = "custom.metrics.k8s.io";
constexpr const char* kExternalApi = "external.metrics.k8s.io";

Answer DecodeValues(JsonView reply) {
  Samples samples;
  for (const JsonView item : reply["items"].Items()) {
    const Result<Quantity> value = kube::DecodeQuantity(item["value"]);
    if (!value) return Invalid("malformed answer: " + value.error().message);
    Sample sample{value->ToMilli(), ParseTimestamp(item["timestamp"].Text())};
    if (sample.at <= Timestamp{}) sample.at.reset();
    samples.emplace_back(HashName(item["describedObject"]["name"].Text()), sample);
  }
  return samples;
}

Answer DecodeValuesByPod(JsonView reply) {
  Answer answer = DecodeValues(reply);
  if (!answer) return answer;
  std::map<NameHash, Sample> by_pod;
  for (const auto& [pod, sample] : *answer) by_pod[pod] = sample;  // Of duplicates, the last wins.
  return Samples(by_pod.begin(), by_pod.end());
}

Answer DecodeOneValue(JsonView reply) {
  Answer answer = DecodeValues(reply);
  if (!answer || answer->size() <= 1) return answer;
  return Invalid(
      fmt::format("the custom metrics API returned {} values for one object", answer->size()));
}

Loadable<std::string, kube::ApiError> CustomApiVersion(kube::Discovery& discovery) {
  const auto versions = discovery.VersionsOf(kCustomApi);
  if (versions.pending()) return Pending{};
  if (versions.failed())
    return versions.error().Saying(
        fmt::format("{}; is a metrics adapter installed?", versions.error().message));
  for (const std::string& version : *versions) {
    if (version == "v1beta2" || version == "v1beta1") return version;
  }
  discovery.Invalidate(kCustomApi);
  return kube::ApiError{.message =
                            fmt::format("{} serves neither v1beta2 nor v1beta1", kCustomApi)};
}

Loadable<std::string, kube::ApiError> CustomPath(kube::Discovery& discovery, std::string_view ns,
                                                 const ReadRequest& request) {
  auto version = CustomApiVersion(discovery);
  if (!version) return version;
  const MetricSpec& metric = request.metric;
  const ObjectRef& described = metric.detail->described;
  const std::string tail = '/' + http::Escape(metric.name);
  std::string path;
  if (metric.type == MetricType::kPods) {
    path = kube::Resource{kCustomApi, *version, "pods"}.Path(ns) + "/*" + tail;
    http::AddParameter(path, "labelSelector", request.selector.ToString());
  } else if (IsSameKind(described.kind, "Namespace") && described.group().empty()) {
    // Always the autoscaler's own namespace, whatever name the spec gives.
    path = kube::Resource{kCustomApi, *version, "metrics"}.Path(ns) + tail;
  } else {
    const auto kind = discovery.FindKind(described.group(), described.kind, ns);
    if (!kind) return kind.As<std::string>();
    path =
        kube::Resource{kCustomApi, *version, kind->resource.Name()}.Path(ns, described.name) + tail;
  }
  http::AddParameter(path, "metricLabelSelector", metric.detail->selector);
  return path;
}

}  // namespace

Loadable<Query, MetricError> AdapterQuery(const ClusterApis& cluster, std::string_view ns,
                                          const ReadRequest& request) {
  const MetricSpec& metric = request.metric;
  if (metric.type == MetricType::kExternal) {
    std::string path =
        kube::Resource{kExternalApi, "v1beta1", boost::to_lower_copy(metric.name)}.Path(ns);
    http::AddParameter(path, "labelSelector", metric.detail->selector);
    return HttpQuery(cluster.client, {.resource = kExternalApi, .path = path}, cluster.timeout,
                     DecodeValues);
  }
  const auto path = CustomPath(cluster.discovery, ns, request);
  if (path.pending()) return Pending{};
  if (path.failed()) return ToMetricError(path.error());
  Query query = HttpQuery(cluster.client, {.resource = kCustomApi, .path = *path}, cluster.timeout,
                          metric.is_per_pod() ? DecodeValuesByPod : DecodeOneValue);
  query.send = [&discovery = cluster.discovery, send = std::move(query.send)](Query::Call call) {
    call.on_answer = [&discovery, on_answer = std::move(call.on_answer)](Answer answer) {
      // The adapter may have been replaced by one that serves another version.
      if (!answer) discovery.Invalidate(kCustomApi);
      on_answer(std::move(answer));
    };
    return send(std::move(call));
  };
  return query;
}

}  // namespace ballast::metrics
