#pragma once

#include <functional>
#include <string>
#include <utility>

#include "kube/client.h"
#include "metrics/query_pool.h"

namespace ballast::metrics {

[[nodiscard]] inline MetricError ToMetricError(kube::ApiError error) {
  using enum MetricError::Kind;
  return {error.kind == kube::ApiError::Kind::kTimedOut ? kTimedOut
          : error.code == kube::kForbidden              ? kForbidden
                                                        : kUnavailable,
          std::move(error.message)};
}

[[nodiscard]] inline MetricError Invalid(std::string message) {
  return {MetricError::Kind::kInvalid, std::move(message)};
}

// A query that is one HTTP request with a JSON reply. The request's `resource` names the server in
// messages.
[[nodiscard]] Query HttpQuery(kube::Client& client, kube::Request request, Duration timeout,
                              std::function<Answer(JsonView reply)> decode);

}  // namespace ballast::metrics
