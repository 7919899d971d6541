#pragma once

#include <fmt/format.h>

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
[[nodiscard]] inline Query HttpQuery(kube::Client& client, kube::Request request,
                                     Answer (*decode)(JsonView reply)) {
  request.timeout = kQueryTimeout;
  return {
      fmt::format("{} {} {}", fmt::ptr(&client), request.path, request.body),
      [&client, request = std::move(request), decode](bool slow, const auto& on_answer) mutable {
        request.lane = slow ? kube::Lane::kSlowQuery : kube::Lane::kQuery;
        return Subscription(client.SendForJson(
            request, [server = request.resource, decode, on_answer](const kube::JsonReply& reply) {
              if (reply) return on_answer(decode(*reply));
              on_answer(ToMetricError(
                  reply.error().Saying("cannot query " + server + ": " + reply.error().message)));
            }));
      }};
}

}  // namespace ballast::metrics
