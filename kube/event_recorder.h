#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "api/autoscaler.h"
#include "kube/client.h"

namespace ballast::kube {

// The object that an event is about.
struct InvolvedObject {
  ObjectRef ref;
  std::string ns;  // Empty for a cluster-scoped object.
  std::string uid;
};

enum class EventType : std::uint8_t { kNormal, kWarning };

// Writes core/v1 events, at the lowest priority and at a bounded cost. A repeat raises the
// count of the earlier event. Each object may send a burst for each reason, then one every five
// minutes, so a noisy reason silences no other. Loop only.
class EventRecorder {
 public:
  EventRecorder(Client& client, std::string component)
      : client_(client), component_(std::move(component)) {}

  void Record(const InvolvedObject& object, EventType type, std::string_view reason,
              std::string_view message);

 private:
  // The latest event of one object and reason.
  struct Series {
    std::string key;
    TokenBucket rate_limit;
    std::string name;
    std::string message;
    Timestamp first{};
    int count = 0;
    Instant sent_at;
    Duration repeat_interval{};
  };

  Series& SeriesFor(std::string key);
  void Send(Request request, std::optional<Request> if_missing);

  Client& client_;
  std::string component_;
  std::list<Series> recent_;  // Most recently used first.
  std::unordered_map<std::string_view, std::list<Series>::iterator> by_key_;
  std::list<Call> calls_;
  std::string last_error_;
};

}  // namespace ballast::kube
