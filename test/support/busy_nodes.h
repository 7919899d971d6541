#pragma once

#include <set>

#include "test/support/metrics_api.h"
#include "test/support/simulated_nodes.h"

namespace ballast::test {

// Simulated nodes under the real scheduler and workload controllers, on which each pod of a
// Deployment uses a set amount, whatever it requests. Thread-safe.
class BusyNodes {
 public:
  BusyNodes(Cluster& cluster, MetricsApi& metrics, std::string ns, NodeOptions nodes);

  // Creates a Deployment with that `spec` merged in, and a pod on each of the numbered nodes. Call
  // it before the scheduler starts. By default a pod requests too little for that to matter.
  Json Deploy(const std::string& name, Usage each, const std::vector<int>& pod_nodes,
              const Json& spec = Json::object());
  void StartScheduler(const Arguments& flags = {});

  // What a node uses apart from its pods.
  void SetBackground(int node, Usage usage);
  // Extra usage of each pod of the workload that was created after Deploy.
  void SetWarmUp(const std::string& name, Usage extra);

  [[nodiscard]] Usage UsageOf(int node) const;
  // The node of each ready pod, by number, sorted.
  [[nodiscard]] std::vector<int> NodesOf(const std::string& name) const;
  // The nodes that carry a taint with this key.
  [[nodiscard]] std::vector<int> TaintedWith(const std::string& key) const;

 private:
  struct App {
    Usage each;
    Usage warm_up;
    std::set<std::string> first_pods;
  };

  [[nodiscard]] std::pair<Scrape, std::vector<Usage>> Measure() const;

  Cluster& cluster_;
  std::string ns_;
  std::unique_ptr<Process> controllers_;
  std::unique_ptr<Process> scheduler_;
  SimulatedNodes nodes_;
  mutable std::mutex mutex_;  // Guards the next two.
  std::map<std::string, App> apps_;
  std::vector<Usage> background_;
  std::jthread scraper_;
};

}  // namespace ballast::test
