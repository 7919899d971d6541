#pragma once

#include "kube/client.h"
#include "rebalancer/node_load_snapshot.h"

namespace ballast::controller {

// Marks the pods of one workload just before it shrinks, so that those on hot nodes go first. It
// is best effort: a failure delays the scale-down by a moment, and never stops it. Loop only.
class DeletionCosts {
 public:
  DeletionCosts(kube::Client& client, std::string_view ns, std::function<void()> on_written)
      : client_(client), ns_(ns), on_written_(std::move(on_written)) {}

  // False while marks are being written; `on_written` then follows.
  bool Prepare(const rebalancer::NodeLoadSnapshot& loads, std::span<const Pod* const> pods,
               int removals);

 private:
  kube::Client& client_;
  std::string_view ns_;
  std::function<void()> on_written_;
  std::list<kube::Call> calls_;
  Instant written_at_;
};

}  // namespace ballast::controller
