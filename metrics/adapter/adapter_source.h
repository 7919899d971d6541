#pragma once

#include "api/autoscaler.h"
#include "api/labels.h"
#include "api/reading.h"
#include "api/selector.h"
#include "kube/discovery.h"

namespace ballast::metrics {

// What a custom or external metric's source said.
struct Answer {
  std::string failure;
  std::vector<std::pair<NameHash, Sample>> samples;  // Sorted; by pod for a Pods metric.

  bool operator==(const Answer&) const = default;
};

// One question to a metrics server, and how to read its reply.
struct Query {
  kube::Client* client = nullptr;
  std::string api;  // Such as "external.metrics.k8s.io".
  std::string path;
  std::string form;  // If set, it is sent as the body of a POST.
  Answer (*decode)(JsonView reply) = nullptr;

  bool operator==(const Query&) const = default;
};

// The query for a Pods, Object or External metric. Nothing while discovery is under way. Whatever
// the spec's names hold, the path stays inside `ns`.
std::optional<Result<Query>> AdapterQuery(kube::Client& client, kube::Discovery& discovery,
                                          std::string_view ns, const MetricSpec& metric,
                                          const Selector& pods);

}  // namespace ballast::metrics
