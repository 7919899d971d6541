#pragma once

#include <list>

#include "api/status.h"
#include "cluster/owner_index.h"

namespace ballast::controller {

class StatusWriter;

// Decides whose status is written next. A changed count or condition goes at once. Changes to
// readings alone share a budget, largest drift first, with none starved. Loop only.
class StatusQueue {
 public:
  explicit StatusQueue(double refreshes_per_second);

  [[nodiscard]] bool has_urgent_work() const { return in_flight_ > 0 || !urgent_.empty(); }

 private:
  friend class StatusWriter;

  void Dispatch();

  std::list<StatusWriter*> urgent_;
  std::multimap<Instant, StatusWriter*> refreshes_;
  TokenBucket budget_;
  Instant refreshes_resume_at_;
  int in_flight_ = 0;
  Timer timer_{[this] { Dispatch(); }};
};

// Brings one autoscaler's stored status into line with `status`, one request at a time.
class StatusWriter {
 public:
  struct Callbacks {
    std::function<void(const kube::ApiError&)> on_failure;
    std::function<void()> on_idle;  // A request has ended.
  };

  StatusWriter(StatusQueue& queue, kube::Client& client, AutoscalerObjects& objects,
               std::string_view ns, CachedAutoscaler autoscaler, const AutoscalerStatus& status,
               Callbacks callbacks);
  StatusWriter(const StatusWriter&) = delete;
  StatusWriter& operator=(const StatusWriter&) = delete;
  ~StatusWriter() { Forget(); }

  // Queues a write if the two differ. What is written is `status` as it stands by then.
  void Publish();
  // `status` now tells of a change of count. It is written as it stands, even if a later pass comes
  // first.
  void NoteStep() {
    if (!step_status_) step_status_ = std::make_unique<AutoscalerStatus>(status_);
  }

  // What is stored, or is next to be. A write ahead builds on it.
  [[nodiscard]] const AutoscalerStatus& basis() const {
    return step_status_ ? *step_status_ : autoscaler_.object->status;
  }

  // The next write is urgent even if no figure differs, since the figures now mean something else.
  void NoteSpecChange() {
    spec_changed_ = true;
    step_status_.reset();
  }
  // Goes with the next write, which it makes due, and with each after that until one succeeds.
  void SaveForecastModel(std::string model) {
    unsaved_model_ = std::make_shared<const std::string>(std::move(model));
  }
  // Leaves the queue until the next Publish.
  void Withdraw();
  // Also abandons a request that is under way.
  void Forget();

  // Writes `ahead` now, in the lane of scale writes. Only while not busy.
  void WriteAhead(const AutoscalerStatus& ahead,
                  std::function<void(const kube::JsonReply&)> on_reply);

  [[nodiscard]] bool busy() const { return call_ != nullptr; }

 private:
  friend class StatusQueue;

  void WriteQueued();
  void Send(const AutoscalerStatus& status, kube::Lane lane,
            std::function<void(const kube::JsonReply&)> on_reply);
  void EndRequest();

  StatusQueue& queue_;
  kube::Client& client_;
  AutoscalerObjects& objects_;
  std::string_view ns_;
  CachedAutoscaler autoscaler_;
  const AutoscalerStatus& status_;
  std::unique_ptr<AutoscalerStatus> step_status_;
  Callbacks callbacks_;
  std::optional<std::list<StatusWriter*>::iterator> urgent_place_;
  std::optional<std::multimap<Instant, StatusWriter*>::iterator> refresh_place_;
  std::optional<Instant> drifting_since_;
  std::shared_ptr<const std::string> unsaved_model_;
  bool spec_changed_ = false;
  bool publish_again_ = false;
  bool holds_slot_ = false;
  Backoff backoff_;
  kube::Call call_;
  Timer retry_timer_{[this] { Publish(); }};
};

// How far the readings have moved, from 0 to 1; nothing if more than readings and messages differ.
[[nodiscard]] std::optional<double> DriftBetween(const AutoscalerStatus& stored,
                                                 const AutoscalerStatus& status);

}  // namespace ballast::controller
