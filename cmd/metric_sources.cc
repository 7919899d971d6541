// Which source serves each type of metric, and the sources' flags.
#include "cmd/metric_sources.h"

#include <gflags/gflags.h>

#include "api/labels.h"
#include "cmd/common_flags.h"
#include "kube/config.h"
#include "metrics/adapter/adapter_source.h"
#include "metrics/prometheus/prometheus_source.h"
#include "metrics/resource/resource_source.h"

DEFINE_string(metrics_timeout, "30s",
              "How long metrics-server, an adapter or Prometheus may take to answer.");
DEFINE_string(prometheus_url, "",
              "The server for Prometheus metrics, with any path before /api/v1, and any query "
              "string to send with each query. A spec cannot name one.");
DEFINE_string(prometheus_namespaces, "",
              "The namespaces that may use Prometheus metrics, with commas; * for all. A query "
              "runs with our rights, and its result shows in status.");
DEFINE_string(prometheus_token_file, "",
              "A bearer token for that server. It is read again as it changes.");
DEFINE_string(prometheus_ca_file, "", "The only roots to trust for that server.");
DEFINE_string(prometheus_tenant, "",
              "Sent as X-Scope-OrgID, or as the header that it names: NAME=VALUE.");

namespace ballast::cmd {
namespace {

class AllSources final : public metrics::Source {
 public:
  AllSources(EventLoop& loop, metrics::Prometheus prometheus)
      : prometheus_(std::move(prometheus)), polls_(loop) {}

  std::unique_ptr<metrics::Watch> StartWatch(MetricType type,
                                             metrics::WatchRequest request) override {
    switch (type) {
      case MetricType::kResource:
      case MetricType::kContainerResource:
        return metrics::StartResourceWatch(std::move(request));
      case MetricType::kPods:
      case MetricType::kObject:
      case MetricType::kExternal:
        return polls_.StartWatch(std::move(request), metrics::AdapterQuery);
      case MetricType::kPrometheus:
        return polls_.StartWatch(std::move(request), std::cref(prometheus_));
      case MetricType::kUnknown:
        break;
    }
    return nullptr;
  }

 private:
  metrics::Prometheus prometheus_;
  metrics::QueryPool polls_;
};

std::optional<kube::Config> TakePrometheusServer(FlagChecks& checks) {
  if (FLAGS_prometheus_url.empty()) return std::nullopt;
  kube::Config server;
  server.server = checks.Take("prometheus-url", http::Url::Parse(FLAGS_prometheus_url));
  checks.Require(FLAGS_prometheus_url.find("://") < FLAGS_prometheus_url.find('?'),
                 "prometheus-url", "it must begin with http:// or https://");
  checks.Require(server.server.user.empty(), "prometheus-url",
                 "a password in the URL is not supported; use --prometheus-token-file");
  server.token.file = FLAGS_prometheus_token_file;
  server.authority.file = FLAGS_prometheus_ca_file;
  if (const std::string& tenant = FLAGS_prometheus_tenant; !tenant.empty()) {
    const std::size_t equals = tenant.find('=');
    const auto& [name, value] = server.headers.emplace_back(
        equals == std::string::npos ? "X-Scope-OrgID" : tenant.substr(0, equals),
        tenant.substr(equals + 1));
    checks.Require(!name.empty() && IsLabelValue(name) &&
                       std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; }),
                   "prometheus-tenant", "it cannot be sent as a header");
  }
  return server;
}

}  // namespace

FlagGroup MetricsTimeoutFlags() { return {"Metrics", {"metrics-timeout"}}; }

Duration TakeMetricsTimeout(FlagChecks& checks) {
  return checks.TakeDuration("metrics-timeout", FLAGS_metrics_timeout, std::chrono::seconds{1});
}

FlagGroup MetricSourceFlags() {
  return {"Prometheus",
          {"prometheus-url", "prometheus-namespaces", "prometheus-token-file", "prometheus-ca-file",
           "prometheus-tenant"}};
}

MetricSourceFactory TakeMetricSources(FlagChecks& checks, Identity identity) {
  const bool as_user = identity == Identity::kUser;
  metrics::Prometheus prometheus{
      TakeNamespaces(checks, "prometheus-namespaces", FLAGS_prometheus_namespaces),
      as_user ? "explain was given no --prometheus-url" : "the controller has no --prometheus-url"};
  // The list guards the operator's rights to Prometheus. A user's are their own.
  if (as_user && prometheus.allowed.empty()) prometheus.allowed = {""};
  return [prometheus, server = TakePrometheusServer(checks)](
             kube::Client& cluster) -> Result<std::unique_ptr<metrics::Source>> {
    metrics::Prometheus connected = prometheus;
    if (server) {
      auto client = cluster.ConnectAlike(*server, "", metrics::Prometheus::kRateLimit);
      if (!client) return Error{"Prometheus: " + client.error().message};
      connected.client = std::move(*client);
    }
    return {std::make_unique<AllSources>(cluster.loop(), std::move(connected))};
  };
}

}  // namespace ballast::cmd
