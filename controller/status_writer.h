#pragma once

#include <list>
#include <map>

#include "kube/client.h"
#include "runtime/backoff.h"

namespace ballast::controller {

class StatusWriter;

// Decides whose status is written next. Urgent changes go at once. Changes to readings alone share
// a budget, largest drift first, with none starved. Loop only.
class StatusQueue {
 public:
  StatusQueue(kube::Client& client, double refreshes_per_second);

  [[nodiscard]] bool has_urgent_work() const { return in_flight_ > 0 || !urgent_.empty(); }

 private:
  friend class StatusWriter;

  void Dispatch();

  kube::Client& client_;
  std::list<StatusWriter*> urgent_;
  std::multimap<Instant, StatusWriter*> refreshes_;
  TokenBucket budget_;
  Instant refreshes_resume_at_;
  int in_flight_ = 0;
  Timer timer_{client_.loop(), [this] { Dispatch(); }};
};

// Writes the status of one object of any kind: queued, one request at a time, and retried with
// back-off. A subclass says what differs and how to patch it. Loop only.
class StatusWriter {
 public:
  StatusWriter(const StatusWriter&) = delete;
  StatusWriter& operator=(const StatusWriter&) = delete;

  // Queues a write if anything differs. The patch is made only when its turn comes.
  void Publish();
  // Leaves the queue until the next Publish.
  void Withdraw();

  [[nodiscard]] bool busy() const { return call_ != nullptr; }

 protected:
  struct Difference {
    std::optional<double> drift;  // From 0 to 1 if only readings differ. Otherwise it is urgent.
  };

  explicit StatusWriter(StatusQueue& queue) : queue_(queue) {}
  virtual ~StatusWriter() { Cancel(); }

  // Nothing if the stored status is the wanted one.
  virtual std::optional<Difference> Compare() = 0;
  virtual kube::Request TakePatch() = 0;
  virtual void OnReply(const kube::JsonReply& reply) = 0;

  // Also abandons a request that is under way.
  void Cancel();
  // Bypasses the queue. Only while not busy.
  void Send(kube::Request request, std::function<void(const kube::JsonReply&)> on_reply);
  // Compares again once the current write has succeeded.
  void PublishAgain() { publish_again_ = true; }

  [[nodiscard]] static kube::Request PatchOf(const kube::Resource& resource, std::string_view ns,
                                             std::string_view name, std::string body);
  // False if the object is gone or we no longer lead.
  [[nodiscard]] static bool IsRetried(const kube::ApiError& error);

 private:
  friend class StatusQueue;

  void WriteQueued();
  void EndRequest();

  StatusQueue& queue_;
  std::optional<std::list<StatusWriter*>::iterator> urgent_place_;
  std::optional<std::multimap<Instant, StatusWriter*>::iterator> refresh_place_;
  std::optional<Instant> drifting_since_;
  bool publish_again_ = false;
  bool holds_slot_ = false;
  Backoff backoff_;
  kube::Call call_;
  Timer retry_timer_{queue_.client_.loop(), [this] { Publish(); }};
};

}  // namespace ballast::controller
