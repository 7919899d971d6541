#pragma once

#include "cluster/scale_client.h"
#include "cluster/scale_write.h"
#include "runtime/backoff.h"

namespace ballast::cluster {

// Writes counts, one at a time, for autoscalers and Spreads alike. It runs the state machine of
// scale_write.h against the API server. Destroying it abandons a write. Loop only.
class ScaleWriter {
 public:
  using Outcome = scale_write::Outcome;
  // The error says why, for kFailed and kUnknown. It may destroy the writer.
  using OnOutcome = std::function<void(Outcome, const kube::ApiError&)>;
  // Called before Start returns. It sends the intent, and later passes the reply to its argument.
  using RecordIntent = std::function<void(std::function<void(const kube::JsonReply&)>)>;

  ScaleWriter(EventLoop& loop, OnOutcome on_outcome)
      : on_outcome_(std::move(on_outcome)),
        timer_(loop, [this] { Handle(scale_write::Event::kTimer); }) {}

  // Sets the count, if the target is still as `seen`. Only while idle. `target` must last until
  // the final outcome.
  void Start(ScaleClient& target, const kube::Scale& seen, int replicas,
             const RecordIntent& record_intent = {});
  void OnSpecChanged() { Handle(scale_write::Event::kSpecChanged); }

  [[nodiscard]] bool idle() const { return state_.phase == scale_write::Phase::kIdle; }

 private:
  void Handle(scale_write::Event event);
  void Execute(scale_write::Command command);
  void OnWriteReply(const kube::JsonReply& reply);
  void OnReadBack(const kube::JsonReply& reply);

  OnOutcome on_outcome_;
  scale_write::State state_;
  ScaleClient* target_ = nullptr;
  std::string uid_;
  std::string version_;
  int replicas_ = 0;
  const RecordIntent* record_intent_ = nullptr;  // During Start.
  kube::ApiError error_;
  Duration retry_after_{};
  Backoff write_backoff_;
  Backoff read_backoff_;
  kube::Call call_;
  Timer timer_;
};

}  // namespace ballast::cluster
