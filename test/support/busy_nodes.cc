#include "test/support/busy_nodes.h"

#include "test/support/objects.h"

namespace ballast::test {

// In the anonymous namespace it would hide the operator for Arguments from a unity build.
static Usage operator+(Usage a, Usage b) { return {a.cores + b.cores, a.mebibytes + b.mebibytes}; }

namespace {

int NumberOfNode(const std::string& name) { return std::stoi(name.substr(name.find('-') + 1)); }

NodeOptions LeftToTheScheduler(NodeOptions options) {
  options.bind = false;
  return options;
}

}  // namespace

BusyNodes::BusyNodes(Cluster& cluster, MetricsApi& metrics, std::string ns, NodeOptions nodes)
    : cluster_(cluster),
      ns_(std::move(ns)),
      controllers_(cluster.StartControllerManager(
          std::string(kWorkloadControllers) + ",disruption-controller", {"--kube-api-qps=200"})),
      nodes_(cluster, LeftToTheScheduler(nodes)),
      background_(nodes.count),
      scraper_(Every(1s, [this, &metrics] { metrics.Publish(Measure().first); })) {}

Json BusyNodes::Deploy(const std::string& name, Usage each, const std::vector<int>& pod_nodes,
                       const Json& spec) {
  ApiClient& api = cluster_.api();
  const Json modest = With(Target("Deployment", ns_, name, static_cast<int>(pod_nodes.size())),
                           "/spec/template/spec/containers/0", Container("app", "100m", "64Mi"));
  Json deployment = api.Create(With(modest, {{"spec", spec}, {"status", nullptr}}));
  Json pods;
  Await("the pods of " + name, [&] {
    pods = api.List("/api/v1/namespaces/" + ns_ + "/pods?labelSelector=app%3D" + name);
    return pods.size() == pod_nodes.size();
  });
  App app{each};
  for (std::size_t i = 0; i < pod_nodes.size(); ++i) {
    const std::string pod = At(pods[i], "/metadata/name");
    app.first_pods.insert(pod);
    api.Post(PathOf(Object("v1", "Pod", ns_, pod)) + "/binding",
             With(Object("v1", "Binding", ns_, pod), "/target/name", NodeName(pod_nodes[i])));
  }
  {
    const std::lock_guard lock(mutex_);
    apps_[name] = std::move(app);
  }
  Await(name + " to run", [&] { return NodesOf(name).size() == pod_nodes.size(); });
  return deployment;
}

void BusyNodes::StartScheduler(const Arguments& flags) {
  scheduler_ = cluster_.StartScheduler(flags);
}

void BusyNodes::SetBackground(int node, Usage usage) {
  const std::lock_guard lock(mutex_);
  background_.at(node) = usage;
}

void BusyNodes::SetWarmUp(const std::string& name, Usage extra) {
  const std::lock_guard lock(mutex_);
  apps_.at(name).warm_up = extra;
}

std::pair<Scrape, std::vector<Usage>> BusyNodes::Measure() const {
  const std::lock_guard lock(mutex_);
  Scrape scrape;
  std::vector<Usage> totals = background_;
  for (const auto& [name, app] : apps_) {
    for (const RunningPod& pod : nodes_.Running(ns_, name)) {
      const Usage usage = app.first_pods.contains(pod.name) ? app.each : app.each + app.warm_up;
      scrape.SetPod(pod.ns, pod.name, pod.labels, {{"app", usage}});
      Usage& total = totals.at(NumberOfNode(pod.node));
      total = total + usage;
    }
  }
  for (int node = 0; node < std::ssize(totals); ++node)
    scrape.SetNode(NodeName(node), {}, totals[node]);
  return {std::move(scrape), std::move(totals)};
}

Usage BusyNodes::UsageOf(int node) const { return Measure().second.at(node); }

std::vector<int> BusyNodes::NodesOf(const std::string& name) const {
  std::vector<int> pod_nodes;
  for (const RunningPod& pod : nodes_.Running(ns_, name))
    pod_nodes.push_back(NumberOfNode(pod.node));
  std::ranges::sort(pod_nodes);
  return pod_nodes;
}

std::vector<int> BusyNodes::TaintedWith(const std::string& key) const {
  std::vector<int> tainted;
  for (const Json& node : cluster_.api().List("/api/v1/nodes")) {
    for (const Json& taint : At(node, "/spec/taints")) {
      if (taint.at("key") == key) tainted.push_back(NumberOfNode(At(node, "/metadata/name")));
    }
  }
  return tainted;
}

}  // namespace ballast::test
