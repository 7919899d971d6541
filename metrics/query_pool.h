#pragma once

#include <map>

#include "metrics/adapter/adapter_source.h"

namespace ballast::metrics {

// Asks each distinct query once in each period, in the background, for as long as anyone subscribes
// to it. Queries that timed out last time go in a small lane of their own. Loop only.
class QueryPool {
  class Poll;

 public:
  class QuerySubscription {
   public:
    // `on_answer` follows every answer or failure, and must not end any subscription.
    QuerySubscription(QueryPool& pool, std::string_view ns, Query query, Duration period,
                      std::function<void()> on_answer);
    QuerySubscription(const QuerySubscription&) = delete;
    QuerySubscription& operator=(const QuerySubscription&) = delete;
    ~QuerySubscription();

    [[nodiscard]] const Query& query() const;
    // Null until the first has come.
    [[nodiscard]] const Answer* answer() const;
    [[nodiscard]] ReadingId id() const;

   private:
    friend class Poll;

    Duration period_;
    std::function<void()> on_answer_;
    std::shared_ptr<Poll> poll_;
  };

 private:
  using Key =
      std::tuple<const kube::Client*, std::string, std::string>;  // With namespace and path.
  std::map<Key, std::weak_ptr<Poll>> polls_;
};

}  // namespace ballast::metrics
