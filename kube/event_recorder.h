#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "api/autoscaler.h"
#include "api/text_map.h"
#include "kube/client.h"

namespace ballast::kube {

// The object that an event is about.
struct InvolvedObject {
  ObjectRef ref;
  std::string ns;  // Empty for a cluster-scoped object.
  std::string uid;
};

enum class EventType : std::uint8_t { kNormal, kWarning };

// Writes core/v1 events at a bounded cost, of which no namespace can take another's share. A repeat
// raises the count of the earlier event, and from the tenth message of one reason on they share an
// event. Each object may send a burst for each reason, then one every five minutes, so a noisy
// reason silences no other. Loop only.
class EventRecorder {
 public:
  EventRecorder(Client& client, std::string component)
      : client_(client), component_(std::move(component)) {}

  void Record(const InvolvedObject& object, EventType type, std::string_view reason,
              std::string_view message);

 private:
  struct Event {
    std::string name;
    std::optional<NameHash> message;  // Unset for the one that messages share.
    Timestamp first{};
    int count = 0;
    Instant recorded_at;
    Instant sent_at;
    Duration repeat_interval{};
  };
  // The recent events of one object and reason.
  struct Series {
    NameHash key;
    TokenBucket rate_limit;
    std::vector<Event> events;
  };
  struct Namespace {
    std::list<Series> recent;  // Most recently used first.
    std::list<Call> calls;
  };

  Series& SeriesFor(Namespace& ns, NameHash key);
  static Event& EventFor(Series& series, NameHash message, Instant now);
  void Send(Namespace& ns, Request request, std::optional<Request> if_missing);

  Client& client_;
  std::string component_;
  TextMap<Namespace> namespaces_;
  std::unordered_map<NameHash, std::list<Series>::iterator> by_key_;
  std::size_t queued_ = 0;
  std::string last_error_;
};

}  // namespace ballast::kube
