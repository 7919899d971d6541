#include "metrics/prometheus/prometheus_source.h"

#include <fmt/core.h>

#include <chrono>
#include <optional>

#include "api/quantity.h"
#include "kube/config.h"
#include "metrics/http_query.h"

namespace ballast::metrics {
namespace {

// Decodes [time, "value"].
Answer DecodePoint(JsonView point, const http::Url& server) {
  std::string_view text;
  for (const JsonView part : point.Items()) text = part.Text();
  const Result<Quantity> value = Quantity::Parse(text);
  if (!value)
    return Invalid(fmt::format("the query's value is {:.32}",
                               text.empty() ? "not a number" : server.Redact(text)));
  // Its time is that of the query, and so says nothing of its age.
  return Samples{{NameHash{}, Sample{value->ToMilli()}}};
}

}  // namespace

Answer DecodePrometheusReply(JsonView reply, const http::Url& server) {
  if (reply["status"].Text() != "success")
    return Invalid(fmt::format("the query failed: {:.256}", server.Redact(reply["error"].Text())));
  for (const JsonView warning : reply["warnings"].Items()) {
    // Some versions put advice on the query's style here, such as that a counter is oddly named.
    if (!warning.Text().starts_with("PromQL info:"))
      return Invalid(
          fmt::format("the result may be partial: {:.256}", server.Redact(warning.Text())));
  }
  if (reply["isPartial"].IsTrue()) return Invalid("the result is partial");
  const std::string_view type = reply["data"]["resultType"].Text();
  const JsonView result = reply["data"]["result"];
  if (type == "scalar") return DecodePoint(result, server);
  if (type != "vector")
    return Invalid(fmt::format("the query gives a {:.32}, not one value", server.Redact(type)));
  std::optional<JsonView> only;
  for (const JsonView series : result.Items()) {
    if (only) return Invalid("the query gives several series; aggregate them, as with sum()");
    only = series;
  }
  return only ? DecodePoint((*only)["value"], server) : Invalid("the query gives no series");
}

Loadable<Query, MetricError> Prometheus::operator()(const ClusterApis& cluster, std::string_view ns,
                                                    const ReadRequest& request) const {
  if (!client) return MetricError{MetricError::Kind::kNotConfigured, unconfigured};
  if (!allowed.contains(ns) && !allowed.contains(""))
    return Invalid(fmt::format("the namespace {} is not in --prometheus-namespaces", ns));
  // With a timeout, so that the server gives up when we do.
  return HttpQuery(
      *client,
      {.method = kube::Method::kPostForm,
       .resource = "Prometheus",
       .path = "/api/v1/query",
       .body = fmt::format("timeout={}s&query={}",
                           std::chrono::ceil<std::chrono::seconds>(cluster.timeout).count(),
                           http::Escape(request.metric.Parameter("query"))),
       .max_bytes = kMebibyte /* It must hold one value. */},
      cluster.timeout, [&sender = *client](JsonView reply) {
        return DecodePrometheusReply(reply, sender.config().server);
      });
}

}  // namespace ballast::metrics
