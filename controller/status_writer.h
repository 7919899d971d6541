#pragma once

#include <memory>

#include "kube/client.h"
#include "runtime/backoff.h"

namespace ballast::controller {

class StatusWriter;

// Decides whose status is written next. Urgent changes go at once. Changes to readings alone share
// a budget: namespaces take turns, and within one the largest drift goes first. Loop only.
class StatusQueue {
 public:
  StatusQueue(kube::Client& client, double refreshes_per_second);

  [[nodiscard]] bool has_urgent_work() const {
    return urgent_.waiting() + urgent_.held() + refreshes_.held() > 0;
  }

 private:
  friend class StatusWriter;

  void DispatchRefreshes();

  kube::Client& client_;
  FairQueue urgent_;
  FairQueue refreshes_;
  TokenBucket budget_;
  Instant refreshes_resume_at_;
  Timer timer_{client_.loop(), [this] { DispatchRefreshes(); }};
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

  StatusWriter(StatusQueue& queue, std::string_view ns) : queue_(queue), ns_(HashName(ns)) {}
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
  void WriteQueued();
  void EndRequest();

  StatusQueue& queue_;
  NameHash ns_;
  std::unique_ptr<FairQueue::Ticket> ticket_;  // While a queued write waits or is under way.
  bool urgent_ = false;                        // Which queue that is in.
  bool publish_again_ = false;
  Backoff backoff_;
  kube::Call call_;
  Timer retry_timer_{queue_.client_.loop(), [this] { Publish(); }};
};

}  // namespace ballast::controller
