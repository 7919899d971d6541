#include "metrics/http_query.h"

#include <fmt/format.h>

#include <functional>
#include <memory>

namespace ballast::metrics {

Query HttpQuery(kube::Client& client, kube::Request request, Duration timeout,
                std::function<Answer(JsonView reply)> decode) {
  request.timeout = request.idle_timeout = timeout;
  request.lane = kube::Lane::kQuery;
  request.max_bytes = std::min(request.max_bytes, kMaxAnswerBytes);
  std::string key = fmt::format("{} {} {}", fmt::ptr(&client), request.path, request.body);
  // The query outlives its calls.
  auto send = [&client, request = std::move(request),
               decode = std::move(decode)](Query::Call call) {
    kube::Request sent = request;
    sent.ns = call.ns;
    sent.owner = call.owner;
    sent.on_sent = std::move(call.on_sent);
    return Subscription(client.SendForJson(
        std::move(sent), [&, on_answer = std::move(call.on_answer)](const kube::JsonReply& reply) {
          if (reply) return on_answer(decode(*reply));
          on_answer(ToMetricError(reply.error().Saying("cannot query " + request.resource + ": " +
                                                       reply.error().message)));
        }));
  };
  return {std::move(key), std::move(send)};
}

}  // namespace ballast::metrics
