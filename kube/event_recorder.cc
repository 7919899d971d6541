#include "kube/event_recorder.h"

#include <fmt/core.h>
#include <glog/logging.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <nlohmann/json.hpp>

#include "encoding/json.h"

namespace ballast::kube {
namespace {

constexpr std::size_t kMaxSeries = 4096;
constexpr std::size_t kMaxQueuedEvents = 4096;
constexpr std::size_t kMaxMessageLength = 1024;
constexpr std::size_t kMaxDistinctMessages = 9;
constexpr std::chrono::minutes kMessageMemory{10};
constexpr int kEventBurst = 25;
constexpr std::chrono::minutes kEventRefill{5};

std::string EventName(std::string_view object, Timestamp now, EventLoop& loop) {
  constexpr std::size_t kMaxPrefixLength = 200;
  object = object.substr(0, kMaxPrefixLength);
  const Duration unique =
      now.time_since_epoch() + loop.RandomBetween({}, std::chrono::nanoseconds{999});
  return fmt::format("{}.{:x}", object.substr(0, object.find_last_not_of(".-") + 1),
                     unique.count());
}

}  // namespace

EventRecorder::Series& EventRecorder::SeriesFor(Namespace& ns, NameHash key) {
  if (const auto* position = FindIn(by_key_, key)) {
    ns.recent.splice(ns.recent.begin(), ns.recent, *position);
    return ns.recent.front();
  }
  ns.recent.push_front(
      {key, TokenBucket(1 / Seconds(kEventRefill), kEventBurst, client_.loop().now())});
  by_key_[key] = ns.recent.begin();
  if (by_key_.size() > kMaxSeries) {
    // The namespace with the most makes room; never this one, if the new series is all that it has.
    const auto largest = std::ranges::max_element(namespaces_, {}, [&](const auto& each) {
      return std::pair(each.second.recent.size(), &each.second != &ns);
    });
    Namespace& giver = largest->second;
    by_key_.erase(giver.recent.back().key);
    giver.recent.pop_back();
    if (giver.recent.empty() && giver.calls.empty()) namespaces_.erase(largest);
  }
  return ns.recent.front();
}

EventRecorder::Event& EventRecorder::EventFor(Series& series, NameHash message, Instant now) {
  std::vector<Event>& events = series.events;
  auto found = std::ranges::find(events, std::optional(message), &Event::message);
  if (found != events.end()) return *found;
  std::erase_if(events, [&](const Event& each) { return now - each.recorded_at > kMessageMemory; });
  if (events.size() < kMaxDistinctMessages) return events.emplace_back(Event{.message = message});
  found = std::ranges::find(events, std::optional<NameHash>(), &Event::message);
  return found != events.end() ? *found : events.emplace_back();
}

void EventRecorder::Record(const InvolvedObject& object, EventType type, std::string_view reason,
                           std::string_view message) {
  const Now now = client_.now();
  const std::string ns = object.ns.empty() ? "default" : object.ns;
  message = message.substr(0, kMaxMessageLength);
  Namespace& share = namespaces_[ns];
  Series& series = SeriesFor(share, HashLabel(ns + '/' + object.uid, reason));
  Event& known = EventFor(series, HashName(message), now.instant);
  known.recorded_at = now.instant;
  if (known.count++ == 0) known.first = now.wall;
  const bool repeat = !known.name.empty();
  // A lasting fault would otherwise cost a request for each object in each period.
  if (type == EventType::kWarning && now.instant - known.sent_at < known.repeat_interval) return;
  // A namespace may queue no more than it leaves free.
  if (share.calls.size() >= kMaxQueuedEvents - queued_ || !series.rate_limit.TryTake(now.instant))
    return;
  if (!repeat) known.name = EventName(object.ref.name, now.wall, client_.loop());
  constexpr Duration kMinRepeatInterval = std::chrono::seconds{1};
  known.repeat_interval = repeat
                              ? std::min<Duration>(4 * (now.instant - known.sent_at), kEventRefill)
                              : kMinRepeatInterval;
  known.sent_at = now.instant;

  const nlohmann::json count_patch = {
      {"count", known.count},
      {"lastTimestamp", FormatTimestamp(now.wall)},
      {"message",
       fmt::format("{}{}", known.message ? "" : "(combined from similar events): ", message)}};
  nlohmann::json event = {{"metadata", {{"name", known.name}, {"namespace", ns}}},
                          {"involvedObject",
                           {{"apiVersion", object.ref.api_version},
                            {"kind", object.ref.kind},
                            {"namespace", object.ns},
                            {"name", object.ref.name},
                            {"uid", object.uid}}},
                          {"type", type == EventType::kNormal ? "Normal" : "Warning"},
                          {"reason", reason},
                          {"source", {{"component", component_}}},
                          {"reportingComponent", component_},
                          {"firstTimestamp", FormatTimestamp(known.first)}};
  event.update(count_patch);
  const Resource events{"", "v1", "events"};
  Request create{Lane::kEvent, Method::kPost, "events", events.Path(ns), Serialize(event)};
  create.owner = HashName(object.uid);
  if (!repeat) return Send(share, std::move(create), std::nullopt);
  Request patch = create;
  patch.method = Method::kPatch;
  patch.path = events.Path(ns, known.name);
  patch.body = Serialize(count_patch);
  Send(share, std::move(patch), std::move(create));
}

void EventRecorder::Send(Namespace& ns, Request request, std::optional<Request> if_missing) {
  ++queued_;
  const auto position = ns.calls.emplace(ns.calls.end());
  *position = client_.Send(
      std::move(request),
      [this, &ns, position, if_missing = std::move(if_missing)](const Reply& reply) {
        ns.calls.erase(position);
        --queued_;
        if (reply || reply.error().code == kConflict) return;
        if (reply.error().code == kNotFound && if_missing)
          return Send(ns, *if_missing, std::nullopt);
        const std::string cause =
            reply.error().code == 0 ? reply.error().message : std::to_string(reply.error().code);
        LOG_IF(WARNING, std::exchange(last_error_, cause) != cause)
            << "cannot write an event: " << reply.error().message;
      });
}

}  // namespace ballast::kube
