#include "controller/status_writer.h"

namespace ballast::controller {
namespace {

constexpr int kMaxStatusWrites = 8;

// A reading that has drifted all the way goes ahead of those that began waiting this much earlier.
constexpr std::chrono::duration<double> kMaxHeadStart = std::chrono::hours{1};

// Waking for a few writes at a time costs less than waking for each.
constexpr std::chrono::seconds kRefreshBatchGap{1};
constexpr double kRefreshBurstSeconds = 2;

}  // namespace

std::optional<double> DriftBetween(const AutoscalerStatus& stored, const AutoscalerStatus& status) {
  const auto facts = [](const AutoscalerStatus& each) {
    return std::tie(each.current_replicas, each.desired_replicas, each.observed_generation,
                    each.last_scale_time, each.scale_events, each.schedule);
  };
  const auto forecast_state = [](const AutoscalerStatus& each) {
    return each.forecast ? std::optional(each.forecast->state) : std::nullopt;
  };
  if (facts(stored) != facts(status) || !stored.conditions.SameVerdicts(status.conditions) ||
      stored.metrics.size() != status.metrics.size() ||
      forecast_state(stored) != forecast_state(status)) {
    return std::nullopt;
  }
  double drift = 0;
  for (std::size_t i = 0; i < status.metrics.size(); ++i) {
    if (stored.metrics[i].has_value() != status.metrics[i].has_value()) return std::nullopt;
    if (!status.metrics[i]) continue;
    const auto before = static_cast<double>(stored.metrics[i]->value);
    const auto after = static_cast<double>(status.metrics[i]->value);
    drift = std::max(drift, std::abs(after - before) / std::max({before, after, 1.0}));
  }
  return std::min(drift, 1.0);
}

StatusQueue::StatusQueue(double refreshes_per_second)
    : budget_(refreshes_per_second, std::max(1.0, refreshes_per_second * kRefreshBurstSeconds),
              SteadyNow()) {}

void StatusQueue::Dispatch() {
  while (in_flight_ < kMaxStatusWrites && !urgent_.empty()) urgent_.front()->WriteQueued();
  while (in_flight_ < kMaxStatusWrites && !refreshes_.empty()) {
    const Instant now = SteadyNow();
    if (now < refreshes_resume_at_) return timer_.FireBy(refreshes_resume_at_);
    if (budget_.TryTake(now)) {
      refreshes_.begin()->second->WriteQueued();
    } else {
      refreshes_resume_at_ = std::max(budget_.NextAt(), now + kRefreshBatchGap);
    }
  }
}

StatusWriter::StatusWriter(StatusQueue& queue, kube::Client& client, AutoscalerObjects& objects,
                           std::string_view ns, CachedAutoscaler autoscaler,
                           const AutoscalerStatus& status, Callbacks callbacks)
    : queue_(queue),
      client_(client),
      objects_(objects),
      ns_(ns),
      autoscaler_(autoscaler),
      status_(status),
      callbacks_(std::move(callbacks)) {}

void StatusWriter::Publish() {
  publish_again_ = busy();
  if (busy() || retry_timer_.pending() || urgent_place_) return;
  Withdraw();
  const AutoscalerStatus& stored = autoscaler_.object->status;
  if (!status_.forecast) unsaved_model_.reset();
  const bool urgent = spec_changed_ || step_status_;
  if (!urgent && !unsaved_model_ && stored == status_) return drifting_since_.reset();
  const Instant now = SteadyNow();
  if (const std::optional<double> drift = urgent ? std::nullopt : DriftBetween(stored, status_)) {
    if (!drifting_since_) drifting_since_ = now;
    const auto head_start = std::chrono::duration_cast<Duration>(*drift * kMaxHeadStart);
    refresh_place_ = queue_.refreshes_.emplace(*drifting_since_ - head_start, this);
    queue_.timer_.FireBy(std::max(now, queue_.refreshes_resume_at_));
  } else {
    urgent_place_ = queue_.urgent_.insert(queue_.urgent_.end(), this);
    queue_.timer_.FireBy(now);
  }
}

void StatusWriter::Withdraw() {
  if (urgent_place_) queue_.urgent_.erase(*urgent_place_);
  if (refresh_place_) queue_.refreshes_.erase(*refresh_place_);
  urgent_place_.reset();
  refresh_place_.reset();
  retry_timer_.Cancel();
  publish_again_ = false;
}

void StatusWriter::Forget() {
  Withdraw();
  EndRequest();
  unsaved_model_.reset();
  step_status_.reset();
}

void StatusWriter::EndRequest() {
  call_.reset();
  if (!std::exchange(holds_slot_, false)) return;
  --queue_.in_flight_;
  if (!queue_.urgent_.empty() || !queue_.refreshes_.empty()) queue_.timer_.FireBy(SteadyNow());
}

void StatusWriter::WriteQueued() {
  Withdraw();
  holds_slot_ = true;
  ++queue_.in_flight_;
  const std::unique_ptr<AutoscalerStatus> step = std::move(step_status_);
  publish_again_ = step != nullptr;
  Send(step ? *step : status_, kube::Lane::kStatus,
       [this, was_spec_change = std::exchange(spec_changed_, false)](const kube::JsonReply& reply) {
         if (reply) {
           backoff_.Reset();
           drifting_since_.reset();
           if (publish_again_) Publish();
         } else if (reply.error().code != kube::kNotFound &&
                    reply.error().kind != kube::ApiError::Kind::kNotSent) {
           spec_changed_ |= was_spec_change;
           // After a conflict, the watch is about to bring the newer version.
           retry_timer_.FireAfter(backoff_.Next(reply.error().retry_after));
           if (reply.error().code != kube::kConflict) callbacks_.on_failure(reply.error());
         }
         callbacks_.on_idle();
       });
}

void StatusWriter::WriteAhead(const AutoscalerStatus& ahead,
                              std::function<void(const kube::JsonReply&)> on_reply) {
  Withdraw();
  step_status_.reset();
  Send(ahead, kube::Lane::kScale, std::move(on_reply));
}

void StatusWriter::Send(const AutoscalerStatus& status, kube::Lane lane,
                        std::function<void(const kube::JsonReply&)> on_reply) {
  const kube::Resource& resource = ResourceOf(autoscaler_.kind);
  // A write ahead of a scale write stays small.
  const auto model = lane == kube::Lane::kStatus ? unsaved_model_ : nullptr;
  call_ = client_.SendForJson(
      {.lane = lane,
       .method = kube::Method::kPatch,
       .resource = resource.Name() + "/status",
       .path = resource.Path(ns_, autoscaler_.object->name) + "/status",
       .body = kube::EncodeStatusPatch(autoscaler_.kind, *autoscaler_.object, status, model.get()),
       .retry_when_told = lane == kube::Lane::kStatus},
      [this, model, on_reply = std::move(on_reply)](const kube::JsonReply& reply) {
        EndRequest();
        if (reply && model == unsaved_model_) unsaved_model_.reset();
        // The patch carried our version, so this differs from the cached object in status alone.
        if (reply)
          objects_.cache(autoscaler_.kind).store.Advance(ns_, kube::DecodeAutoscaler(*reply));
        on_reply(reply);
      });
}

}  // namespace ballast::controller
