#pragma once

#include <functional>
#include <memory>
#include <span>

#include "cluster/scale_client.h"
#include "controller/leadership/duty.h"

// All that the three controllers know of each other, and the manager of them. None includes a file
// of another's folder.
namespace ballast::controller {

// What the manager drives. A controller that does not lead keeps its caches warm, but writes
// nothing.
class Controller {
 public:
  struct PendingWrites {
    bool scales = false;   // They could land after a successor's, if the Lease were released.
    bool cleanup = false;  // Of what must not outlive this process.
  };

  virtual ~Controller() = default;

  // It ignores the duties of others.
  virtual void SetLeadership(Duty duty, const Leadership& leadership) = 0;
  // Begins no further change, but lets those under way end.
  virtual void Stop() = 0;
  [[nodiscard]] virtual PendingWrites pending_writes() const = 0;
};

// What an autoscaler needs of the rebalancer.
class PodMover {
 public:
  virtual ~PodMover() = default;

  // The positions of the pods that replace evicted ones and may still be warming up, oldest first.
  [[nodiscard]] virtual std::vector<std::size_t> WarmingReplacements(
      std::span<const Pod* const> pods) const = 0;

  // Sets deletion costs, so that the pods on hot nodes are removed first. Null if there is nothing
  // to write. Otherwise `on_done` follows, even if a write fails, and may drop the result.
  [[nodiscard]] virtual Subscription SetDeletionCosts(
      const cluster::ScaleClient& target, const kube::Scale& scale, int removals,
      const std::function<void()>& on_done) const = 0;
};

// What an autoscaler needs of a target whose pods belong to other workloads, as a Spread's do.
class PodSource {
 public:
  struct Member {
    const cluster::ScaleClient* target;
    const kube::Scale* scale;
  };

  // Valid until the loop's next turn.
  struct Members {
    std::vector<Member> visible;
    bool partial = false;  // Others may have pods too.
    int status_replicas = 0;
    int copies = 1;  // How many of them each run the whole count.
  };

  // Gives null for a target that has pods of its own. `ns` outlives the result.
  using Factory = std::function<std::unique_ptr<PodSource>(
      std::string_view ns, const ObjectRef& target, std::function<void()> on_change)>;

  virtual ~PodSource() = default;

  virtual Loadable<Members> Get() = 0;
};

}  // namespace ballast::controller
