#include "controller/status_writer.h"

#include <glog/logging.h>

namespace ballast::controller {
namespace {

constexpr int kMaxStatusWrites = 8;

// A reading that has drifted all the way goes ahead of those that began waiting this much earlier.
constexpr std::chrono::duration<double> kMaxHeadStart = std::chrono::hours{1};

// Waking for a few writes at a time costs less than waking for each.
constexpr std::chrono::seconds kRefreshBatchGap{1};
constexpr double kRefreshBurstSeconds = 2;

}  // namespace

StatusQueue::StatusQueue(kube::Client& client, double refreshes_per_second)
    : client_(client),
      budget_(refreshes_per_second, std::max(1.0, refreshes_per_second * kRefreshBurstSeconds),
              client.loop().now()) {}

void StatusQueue::Dispatch() {
  while (in_flight_ < kMaxStatusWrites && !urgent_.empty()) urgent_.front()->WriteQueued();
  while (in_flight_ < kMaxStatusWrites && !refreshes_.empty()) {
    const Instant now = client_.loop().now();
    if (now < refreshes_resume_at_) return timer_.FireBy(refreshes_resume_at_);
    if (budget_.TryTake(now)) {
      refreshes_.begin()->second->WriteQueued();
    } else {
      refreshes_resume_at_ = std::max(budget_.NextAt(), now + kRefreshBatchGap);
    }
  }
}

void StatusWriter::Publish() {
  publish_again_ = busy();
  if (busy() || retry_timer_.pending() || urgent_place_) return;
  Withdraw();
  const std::optional<Difference> difference = Compare();
  if (!difference) return drifting_since_.reset();

  const Instant now = retry_timer_.loop().now();
  if (difference->drift) {
    if (!drifting_since_) drifting_since_ = now;
    const auto head_start =
        std::chrono::duration_cast<Duration>(*difference->drift * kMaxHeadStart);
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

void StatusWriter::Cancel() {
  Withdraw();
  EndRequest();
}

void StatusWriter::EndRequest() {
  call_.reset();
  if (!std::exchange(holds_slot_, false)) return;
  CHECK_GE(--queue_.in_flight_, 0);
  if (!queue_.urgent_.empty() || !queue_.refreshes_.empty())
    queue_.timer_.FireBy(retry_timer_.loop().now());
}

void StatusWriter::WriteQueued() {
  Withdraw();
  holds_slot_ = true;
  ++queue_.in_flight_;
  Send(TakePatch(), [this](const kube::JsonReply& reply) {
    OnReply(reply);
    if (reply) {
      backoff_.Reset();
      drifting_since_.reset();
      if (publish_again_) Publish();
    } else if (IsRetried(reply.error())) {
      // After a conflict, the wait lets the watch bring the newer version.
      retry_timer_.FireAfter(backoff_.Next(retry_timer_.loop(), reply.error().retry_after));
    }
  });
}

void StatusWriter::Send(kube::Request request,
                        std::function<void(const kube::JsonReply&)> on_reply) {
  CHECK(!busy());
  call_ = queue_.client_.SendForJson(
      std::move(request), [this, on_reply = std::move(on_reply)](const kube::JsonReply& reply) {
        EndRequest();
        on_reply(reply);
      });
}

kube::Request StatusWriter::PatchOf(const kube::Resource& resource, std::string_view ns,
                                    std::string_view name, std::string body) {
  return {kube::Lane::kStatus, kube::Method::kPatch, resource.Name() + "/status",
          resource.Path(ns, name) + "/status", std::move(body)};
}

bool StatusWriter::IsRetried(const kube::ApiError& error) {
  return error.code != kube::kNotFound && error.kind != kube::ApiError::Kind::kNotSent;
}

}  // namespace ballast::controller
