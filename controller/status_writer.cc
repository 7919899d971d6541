#include "controller/status_writer.h"

#include <glog/logging.h>

namespace ballast::controller {
namespace {

constexpr FairQueue::Limits kStatusWrites{.slots = 8, .offender_slots = 4};

// A reading that has drifted all the way goes ahead of those that began waiting this much earlier.
constexpr std::chrono::duration<double> kMaxHeadStart = std::chrono::hours{1};

// Waking for a few writes at a time costs less than waking for each.
constexpr std::chrono::seconds kRefreshBatchGap{1};
constexpr double kRefreshBurstSeconds = 2;

}  // namespace

StatusQueue::StatusQueue(kube::Client& client, double refreshes_per_second)
    : client_(client),
      urgent_(client.loop(), kStatusWrites),
      refreshes_(client.loop(), kStatusWrites, [this] { DispatchRefreshes(); }),
      budget_(refreshes_per_second, std::max(1.0, refreshes_per_second * kRefreshBurstSeconds),
              client.loop().now()) {}

void StatusQueue::DispatchRefreshes() {
  while (refreshes_.CanAdmit()) {
    const Instant now = client_.loop().now();
    if (now < refreshes_resume_at_) return timer_.FireBy(refreshes_resume_at_);
    if (budget_.TryTake(now)) {
      refreshes_.AdmitNext();
    } else {
      refreshes_resume_at_ = std::max(budget_.NextAt(), now + kRefreshBatchGap);
    }
  }
}

void StatusWriter::Publish() {
  publish_again_ = busy();
  if (busy() || retry_timer_.pending() || (ticket_ && urgent_)) return;
  const std::optional<Difference> difference = Compare();
  if (!difference) return ticket_.reset();
  urgent_ = !difference->drift;
  if (urgent_ || !ticket_) {
    ticket_ = std::make_unique<FairQueue::Ticket>(
        urgent_ ? queue_.urgent_ : queue_.refreshes_,
        FairQueue::Flow{ns_, NameHash{reinterpret_cast<std::uintptr_t>(this)}},
        [this] { WriteQueued(); });
  }
  ticket_->Wait(
      -std::chrono::duration_cast<Duration>(difference->drift.value_or(0) * kMaxHeadStart));
}

void StatusWriter::Withdraw() {
  if (!busy()) ticket_.reset();
  retry_timer_.Cancel();
  publish_again_ = false;
}

void StatusWriter::Cancel() {
  Withdraw();
  EndRequest();
}

void StatusWriter::EndRequest() {
  call_.reset();
  ticket_.reset();
}

void StatusWriter::WriteQueued() {
  publish_again_ = false;
  Send(TakePatch(), [this](const kube::JsonReply& reply) {
    OnReply(reply);
    if (reply) {
      backoff_.Reset();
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
