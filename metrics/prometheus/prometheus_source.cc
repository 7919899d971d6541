#include "metrics/prometheus/prometheus_source.h"

#include <fmt/core.h>

#include "api/quantity.h"

namespace ballast::metrics {
namespace {

// From a pair of a time and a number's text.
Answer DecodePoint(JsonView point) {
  std::string_view text;
  for (const JsonView part : point.Items()) text = part.Text();
  const Result<Quantity> value = Quantity::Parse(text);
  if (!value)
    return {fmt::format("the query's value is {:.32}", text.empty() ? "not a number" : text)};
  // Its time is that of the query, and so says nothing of its age.
  return {.samples = {{NameHash{}, Sample{value->ToMilli()}}}};
}

}  // namespace

Answer DecodePrometheusReply(JsonView reply) {
  if (reply["status"].Text() != "success")
    return {fmt::format("the query failed: {:.256}", reply["error"].Text())};
  for (const JsonView warning : reply["warnings"].Items()) {
    // Some versions put advice on the query's style here, such as that a counter is oddly named.
    if (!warning.Text().starts_with("PromQL info:"))
      return {fmt::format("the result may be partial: {:.256}", warning.Text())};
  }
  if (reply["isPartial"].IsTrue()) return {"the result is partial"};
  const std::string_view type = reply["data"]["resultType"].Text();
  const JsonView result = reply["data"]["result"];
  if (type == "scalar") return DecodePoint(result);
  if (type != "vector") return {fmt::format("the query gives a {:.32}, not one value", type)};
  std::optional<JsonView> only;
  for (const JsonView series : result.Items()) {
    if (only) return {"the query gives several series; aggregate them, as with sum()"};
    only = series;
  }
  return only ? DecodePoint((*only)["value"]) : Answer{"the query gives no series"};
}

Result<Prometheus> Prometheus::Connect(const Options& options) {
  Prometheus prometheus;
  prometheus.allowed_ = options.allowed;
  if (!options.server) return prometheus;
  auto client = kube::Client::Connect(*options.server, {.per_second = 2000, .burst = 2000});
  if (!client) return Error{"Prometheus: " + client.error().message};
  prometheus.client_ = std::move(*client);
  return prometheus;
}

Result<Query> Prometheus::QueryFor(std::string_view ns, const MetricSpec& metric) const {
  if (!client_) return Error{"the controller has no --prometheus-url"};
  if (!allowed_.contains(ns) && !allowed_.contains("")) {
    return Error{fmt::format("the namespace {} is not in --prometheus-namespaces", ns)};
  }
  // The server gives up when we do.
  return Query{client_.get(), "Prometheus", "/api/v1/query",
               "timeout=10s&query=" + kube::Escape(metric.name), DecodePrometheusReply};
}

}  // namespace ballast::metrics
