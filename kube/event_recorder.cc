#include "kube/event_recorder.h"

#include <fmt/core.h>
#include <glog/logging.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <nlohmann/json.hpp>

#include "api/text_map.h"
#include "encoding/json.h"

namespace ballast::kube {
namespace {

constexpr std::size_t kMaxSeries = 4096;
constexpr std::size_t kMaxQueuedEvents = 2048;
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

EventRecorder::Series& EventRecorder::SeriesFor(std::string key) {
  if (const auto* position = FindIn(by_key_, key)) {
    recent_.splice(recent_.begin(), recent_, *position);
    return recent_.front();
  }
  if (recent_.size() == kMaxSeries) {
    by_key_.erase(recent_.back().key);
    recent_.pop_back();
  }
  recent_.push_front(
      {std::move(key), TokenBucket(1 / Seconds(kEventRefill), kEventBurst, client_.loop().now())});
  by_key_[recent_.front().key] = recent_.begin();
  return recent_.front();
}

void EventRecorder::Record(const InvolvedObject& object, EventType type, std::string_view reason,
                           std::string_view message) {
  const Now now = client_.now();
  Series& series = SeriesFor(object.uid + std::string(reason));
  const bool repeat = series.count > 0 && series.message == message;
  if (repeat) ++series.count;
  // A lasting fault would otherwise cost a request for each object in each period.
  if (repeat && now.instant - series.sent_at < series.repeat_interval) return;
  if (calls_.size() >= kMaxQueuedEvents || !series.rate_limit.TryTake(now.instant)) return;
  if (!repeat) {
    series.name = EventName(object.ref.name, now.wall, client_.loop());
    series.message = message;
    series.first = now.wall;
    series.count = 1;
  }
  series.repeat_interval =
      repeat ? std::min<Duration>(4 * (now.instant - series.sent_at), kEventRefill) : Duration{};
  series.sent_at = now.instant;

  const std::string ns = object.ns.empty() ? "default" : object.ns;
  const nlohmann::json count_patch = {{"count", series.count},
                                      {"lastTimestamp", FormatTimestamp(now.wall)}};
  nlohmann::json event = {{"metadata", {{"name", series.name}, {"namespace", ns}}},
                          {"involvedObject",
                           {{"apiVersion", object.ref.api_version},
                            {"kind", object.ref.kind},
                            {"namespace", object.ns},
                            {"name", object.ref.name},
                            {"uid", object.uid}}},
                          {"type", type == EventType::kNormal ? "Normal" : "Warning"},
                          {"reason", reason},
                          {"message", message},
                          {"source", {{"component", component_}}},
                          {"reportingComponent", component_},
                          {"firstTimestamp", FormatTimestamp(series.first)}};
  event.update(count_patch);
  const Resource events{"", "v1", "events"};
  Request create{Lane::kEvent, Method::kPost, "events", events.Path(ns), Serialize(event)};
  if (!repeat) return Send(std::move(create), std::nullopt);
  Send({Lane::kEvent, Method::kPatch, "events", events.Path(ns, series.name),
        Serialize(count_patch)},
       std::move(create));
}

void EventRecorder::Send(Request request, std::optional<Request> if_missing) {
  const auto position = calls_.emplace(calls_.end());
  *position = client_.Send(
      std::move(request), [this, position, if_missing = std::move(if_missing)](const Reply& reply) {
        calls_.erase(position);
        if (reply || reply.error().code == kConflict) return;
        if (reply.error().code == kNotFound && if_missing) return Send(*if_missing, std::nullopt);
        const std::string cause =
            reply.error().code == 0 ? reply.error().message : std::to_string(reply.error().code);
        LOG_IF(WARNING, std::exchange(last_error_, cause) != cause)
            << "cannot write an event: " << reply.error().message;
      });
}

}  // namespace ballast::kube
