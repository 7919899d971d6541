#include "test/support/live_workloads.h"

#include "test/support/objects.h"

namespace ballast::test {

LiveWorkloads::LiveWorkloads(Cluster& cluster, MetricsApi& metrics, std::string ns,
                             Timeout scrape_period, const NodeOptions& nodes)
    : api_(cluster.api()),
      metrics_(metrics),
      ns_(std::move(ns)),
      controllers_(cluster.StartControllerManager(kWorkloadControllers, {"--kube-api-qps=200"})),
      nodes_(cluster, nodes),
      scraper_(Every(scrape_period, [this] { ScrapeNow(); })) {}

Json LiveWorkloads::Deploy(const std::string& name, int replicas, const Json& spec) {
  Json deployment = api_.Create(
      With(Target("Deployment", ns_, name, replicas), {{"spec", spec}, {"status", nullptr}}));
  Await("the pods of " + name, [&] { return std::ssize(Pods(name)) == replicas; });
  return deployment;
}

void LiveWorkloads::SetDemand(const std::string& name, double cores) {
  const std::lock_guard lock(mutex_);
  demand_[name] = cores;
}

std::vector<RunningPod> LiveWorkloads::Pods(const std::string& name) const {
  return nodes_.Running(ns_, name);
}

void LiveWorkloads::ScrapeNow() {
  const std::lock_guard lock(mutex_);
  Scrape scrape;
  std::map<std::string, Usage> node_usage;
  for (const auto& [name, cores] : demand_) {
    const std::vector<RunningPod> pods = Pods(name);
    for (const RunningPod& pod : pods) {
      const Usage usage = {cores / static_cast<double>(pods.size()), 200};
      scrape.SetPod(pod.ns, pod.name, pod.labels, {{"app", usage}});
      node_usage[pod.node].cores += usage.cores;
      node_usage[pod.node].mebibytes += usage.mebibytes;
    }
  }
  for (const auto& [node, usage] : node_usage) scrape.SetNode(node, {}, usage);
  metrics_.Publish(std::move(scrape));
}

}  // namespace ballast::test
