#pragma once

#include <set>

#include "test/fake/api_server.h"

namespace ballast::test {

// Deployments on a FakeApiServer, with what the rest of a cluster would add: pods that follow the
// count, and metrics that follow the demand.
class FakeWorkloads {
 public:
  static constexpr std::chrono::seconds kScrapePeriod{5};

  FakeWorkloads(ManualLoop& loop, FakeApiServer& server);

  // With its pods, and a demand that needs just those.
  void Deploy(const std::string& name, int replicas);

  // How many pods it needs, under either metric below. CPU shows it from the next scrape.
  void SetDemand(const std::string& name, int replicas) { workloads_.at(name).demand = replicas; }

  // The Deployment replaces it.
  void DeleteOnePod(const std::string& name);
  // From now on its new pods burn three cores for 20 s, and deleted ones drain for five minutes,
  // and burn two in the last three.
  void MakePodsCostly(const std::string& name) { workloads_.at(name).costly = true; }
  // All but the oldest pod turn unready and burn two cores, or recover.
  void SetBroken(const std::string& name, bool broken);

  // While it lasts, every other list of resource metrics is the one of this moment.
  void SetOneServerStuck(bool stuck) { stuck_list_ = stuck ? ListOfPods() : ""; }

  [[nodiscard]] int Replicas(const std::string& name) const {
    return server_.Get("deployments", name)["spec"]["replicas"];
  }

  // The spec of an autoscaler for it, on CPU or on an external metric.
  [[nodiscard]] static nlohmann::json Spec(const std::string& name, bool external = false);

 private:
  struct Workload {
    int demand = 0;
    std::vector<std::string> pods;
    bool costly = false;
  };

  void SyncPods(const std::string& name, Workload& workload);
  void Tick();

  void Scrape();
  [[nodiscard]] std::string ServeMetrics(std::string_view path);
  [[nodiscard]] std::string ListOfPods() const;

  ManualLoop& loop_;
  FakeApiServer& server_;
  std::map<std::string, Workload, std::less<>> workloads_;
  std::map<std::string, std::string, std::less<>> scrape_;  // A PodMetrics for each pod.
  std::map<std::string, Instant> warming_until_;
  std::map<std::string, Instant> draining_until_;
  std::set<std::string> broken_;
  std::string stuck_list_;
  int lists_served_ = 0;
  int pods_made_ = 0;
  Instant scraped_at_;
  Timer timer_{loop_, [this] { Tick(); }};
};

}  // namespace ballast::test
