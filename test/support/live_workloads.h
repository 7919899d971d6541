#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "test/support/metrics_api.h"
#include "test/support/simulated_nodes.h"

namespace ballast::test {

// Closes the loop: the real Deployment and ReplicaSet controllers make pods, simulated nodes run
// them, and each scrape divides a Deployment's demand among its ready pods. Thread-safe.
class LiveWorkloads {
 public:
  LiveWorkloads(Cluster& cluster, MetricsApi& metrics, std::string ns, Timeout scrape_period,
                const NodeOptions& nodes = {});

  // Creates a Target() Deployment with that `spec` merged in, and waits for its pods.
  Json Deploy(const std::string& name, int replicas, const Json& spec = Json::object());

  void SetDemand(const std::string& name, double cores);
  [[nodiscard]] std::vector<RunningPod> Pods(const std::string& name) const;

  // Publishes readings now, beside those of the period.
  void ScrapeNow();

 private:
  ApiClient& api_;
  MetricsApi& metrics_;
  std::string ns_;
  std::unique_ptr<Process> controllers_;
  SimulatedNodes nodes_;
  std::mutex mutex_;
  std::map<std::string, double> demand_;  // Guarded by mutex_.
  std::jthread scraper_;
};

}  // namespace ballast::test
