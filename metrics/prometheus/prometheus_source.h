#pragma once

#include "kube/cache/informer.h"
#include "metrics/adapter/adapter_source.h"

namespace ballast::metrics {

// The one Prometheus server that the operator has named, and who may ask it. Loop only.
class Prometheus {
 public:
  struct Options {
    std::optional<kube::Config> server;
    kube::Namespaces allowed;  // The empty name is all of them.
  };

  static Result<Prometheus> Connect(const Options& options);

  [[nodiscard]] bool has_server() const { return client_ != nullptr; }
  Result<Query> QueryFor(std::string_view ns, const MetricSpec& metric) const;

 private:
  std::unique_ptr<kube::Client> client_;
  kube::Namespaces allowed_;
};

// Anything but exactly one finite value, with no warning, is a failure and never a zero.
[[nodiscard]] Answer DecodePrometheusReply(JsonView reply);

}  // namespace ballast::metrics
