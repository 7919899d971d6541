#pragma once

#include "cluster/scheduling_cache.h"

namespace ballast::controller {

// Keeps the steering taint on exactly the nodes that it is told to. It goes by what the nodes
// carry, so it also clears what an earlier process left. Loop only.
class TaintWriter {
 public:
  // `on_settled` follows the last of a round of writes.
  TaintWriter(kube::Client& client, cluster::SchedulingCache& cache,
              std::function<void()> on_settled)
      : client_(client), cache_(cache), on_settled_(std::move(on_settled)) {}

  // `names` is sorted.
  void Keep(std::vector<std::string> names);
  // Removes them all, without waiting out an earlier failure.
  void Clear();
  // Makes no further write until the next Keep.
  void Suspend();

  [[nodiscard]] bool settled() const { return writes_.empty() && !retry_timer_.pending(); }
  // Whether a write has been refused since all was last settled.
  [[nodiscard]] bool failing() const { return failing_; }
  // When a node last took a write of ours.
  [[nodiscard]] Instant changed_at() const { return changed_at_; }
  [[nodiscard]] int CountTainted() const;

 private:
  void Sync();
  void Continue();
  void OnReply(const std::string& name, const kube::JsonReply& reply);

  kube::Client& client_;
  cluster::SchedulingCache& cache_;
  std::function<void()> on_settled_;
  std::vector<std::string> wanted_;
  std::map<std::string, kube::Call> writes_;
  Instant changed_at_;
  bool failing_ = false;
  Backoff backoff_;
  Timer retry_timer_{client_.loop(), [this] { Continue(); }};
};

}  // namespace ballast::controller
