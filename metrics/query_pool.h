#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "metrics/source.h"
#include "runtime/event_loop.h"
#include "runtime/subscription.h"

namespace ballast::metrics {

// For a per-pod metric, by the pod's name, sorted and without duplicates.
using Samples = std::vector<std::pair<NameHash, Sample>>;
using Answer = Result<Samples, MetricError>;

// One request to a metrics server, in any protocol.
struct Query {
  struct Call {
    std::string_view ns;  // It and the owner say whose share of a FairQueue it uses.
    NameHash owner{};
    std::function<void()> on_sent;  // Called when it leaves that queue.
    std::function<void(Answer)> on_answer;
  };

  std::string key;  // Equal for queries that may share an answer.
  // Sends it once. `on_answer` is called later, within the cluster's timeout of `on_sent`, unless
  // the result is dropped.
  std::function<Subscription(Call)> send;
};

// Watches for sources that have to be polled. Each distinct query of a namespace is sent once in
// each sync period, for as long as any watch reads it. Loop only.
class QueryPool {
 public:
  // Called on each read, since a selector or an API's version may have changed.
  using MakeQuery = std::function<Loadable<Query, MetricError>(
      const ClusterApis& cluster, std::string_view ns, const ReadRequest& request)>;

  explicit QueryPool(EventLoop& loop) : loop_(loop) {}

  [[nodiscard]] std::unique_ptr<Watch> StartWatch(WatchRequest request, MakeQuery make_query);

 private:
  class Poll;
  class PolledWatch;
  using Polls = std::map<std::pair<std::string, std::string>, std::weak_ptr<Poll>>;

  EventLoop& loop_;
  Polls polls_;  // By namespace and key.
};

}  // namespace ballast::metrics
