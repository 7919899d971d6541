#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "api/labels.h"
#include "test/support/cluster.h"

namespace ballast::test {

struct NodeOptions {
  int count = 3;
  int zones = 1;
  Timeout startup{};  // From a pod's binding to its being ready.
  bool bind = true;   // Whether to place pods in turn. Off, that is left to a real scheduler.
};

[[nodiscard]] inline std::string NodeName(int number) { return "node-" + std::to_string(number); }

struct RunningPod {
  std::string ns;
  std::string name;
  std::string node;
  Labels labels;
};

// Nodes node-0, node-1... and their kubelets, which start bound pods and finish deleted ones.
// Thread-safe.
class SimulatedNodes {
 public:
  explicit SimulatedNodes(Cluster& cluster, const NodeOptions& options = {});

  // The pods that are ready and not terminating.
  [[nodiscard]] std::vector<RunningPod> Running() const;
  [[nodiscard]] std::vector<RunningPod> Running(const std::string& ns,
                                                const std::string& app) const;

 private:
  enum class Stage { kUnbound, kStarting, kRunning, kTerminating, kFinished };
  struct Known {
    RunningPod pod;
    Stage stage = Stage::kUnbound;
    Stopwatch::time_point since;
  };

  static Stage StageOf(const Json& pod);
  void Observe(std::string_view event);
  void Advance(const Known& known);
  [[nodiscard]] std::vector<Known> Snapshot() const;

  ApiClient& api_;
  NodeOptions options_;
  int next_node_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, Known> pods_;  // By UID. Guarded by mutex_.
  std::jthread watch_;
  std::jthread kubelet_;
};

}  // namespace ballast::test
