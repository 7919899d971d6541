#include "cluster/scheduling_cache.h"

namespace ballast::cluster {
namespace {

// The reads of pods and of nodes that follow one scrape end at about the same time.
constexpr std::chrono::milliseconds kBothReads{100};

// A reading with no timestamp cannot be told from the last, so it adds nothing to a window.
std::optional<scheduling::Sample> LoadIn(const Loadable<metrics::Usage, MetricError>& usage,
                                         std::string_view name) {
  static const NameHash cpu_name = HashName("cpu");
  static const NameHash memory_name = HashName("memory");
  if (!usage) return std::nullopt;
  const std::optional<Sample> cpu = usage->table->SampleOf(HashName(name), cpu_name);
  const std::optional<Sample> memory = usage->table->SampleOf(HashName(name), memory_name);
  if (!cpu || !memory || !cpu->at) return std::nullopt;
  return scheduling::Sample{*cpu->at, cpu->value, memory->value};
}

}  // namespace

void OwnedSnapshot::Detach() {
  for (const Node*& node : snapshot.nodes) node = &nodes.emplace_back(*node);
  for (scheduling::NamespaceView& view : snapshot.namespaces) {
    const auto& [name, labels] =
        namespaces.emplace_back(view.name, view.labels != nullptr ? *view.labels : Labels());
    view.name = name;
    if (view.labels != nullptr) view.labels = &labels;
    for (const Pod*& pod : view.pods) pod = &pods.emplace_back(*pod);
  }
}

SchedulingCache::SchedulingCache(ClusterCache& cluster, scheduling::WindowOptions window)
    : cluster_(cluster),
      nodes_(cluster.registry(), {{"", "v1", "nodes"}}, kube::DecodeNode),
      namespaces_(cluster.registry(), {.resource = {"", "v1", "namespaces"}, .metadata_only = true},
                  kube::DecodeNamespace),
      claims_(cluster.registry(), {{"", "v1", "persistentvolumeclaims"}}, kube::DecodeVolumeClaim),
      volumes_(cluster.registry(), {{"", "v1", "persistentvolumes"}}, kube::DecodePersistentVolume),
      history_(window) {
  nodes_.required = namespaces_.required = claims_.required = volumes_.required = false;
  template_decoder_.KeepSchedulingFields(true);
  subscriptions_ = {nodes_.Acquire(""),
                    namespaces_.Acquire(""),
                    claims_.Acquire(""),
                    volumes_.Acquire(""),
                    cluster.usage().reads().Subscribe([this](auto /*scope*/) { ScheduleUpdate(); }),
                    cluster.availability().Subscribe([this] { ScheduleUpdate(); })};
}

SchedulingCache::~SchedulingCache() = default;

void SchedulingCache::Require() {
  nodes_.required = namespaces_.required = claims_.required = volumes_.required = true;
}

void SchedulingCache::NoteWrite(kube::NodeObject node) { nodes_.Advance("", std::move(node)); }

// Only once the nodes have been listed: with rights in one namespace alone, cluster-wide requests
// would take the place of the autoscalers' own, and fail.
void SchedulingCache::AcquireAllPods() {
  has_all_pods_ = true;
  subscriptions_.insert(
      subscriptions_.end(),
      {cluster_.KeepSchedulingFields(), cluster_.pods().Acquire(""), cluster_.usage().Acquire(""),
       cluster_.usage().AcquireNodes([this] { ScheduleUpdate(); })});
}

Loadable<Ok> SchedulingCache::health() const {
  if (!has_all_pods_) return nodes_.StateOf("").health.As<Ok>();
  const Loadable<Ok> others = kube::HealthOf({&nodes_, &namespaces_, &claims_, &volumes_}, "");
  // Until they have been listed again, the pods lack their scheduling fields.
  const Loadable<Ok>& pods = cluster_.pods().LatestStateOf("").health;
  return others.failed() || pods ? others : pods;
}

Loadable<Ok> SchedulingCache::readiness() const { return sampled_ ? health() : health().As<Ok>(); }

void SchedulingCache::ScheduleUpdate() { update_timer_.FireBy(cluster_.loop().now() + kBothReads); }

void SchedulingCache::Update() {
  if (!nodes_.StateOf("").synced) return updates_.Notify();
  if (!has_all_pods_) return AcquireAllPods();
  const Timestamp now = cluster_.client().now().wall;
  const metrics::UsageCache& usage = cluster_.usage();
  const auto node_usage = usage.Nodes();
  nodes_.ForEach([&](std::string_view /*ns*/, const Node& node) {
    if (const auto sample = LoadIn(node_usage, node.name))
      history_.RecordNode(node.name, *sample, now);
  });
  const auto pod_usage = usage.Pods("");
  if (pod_usage) {
    cluster_.pods().ForEach([&](std::string_view ns, const Pod& pod) {
      if (const auto sample = LoadIn(usage.Pods(ns), pod.name))
        history_.RecordPod(ns, pod.name, *sample, now);
    });
  }
  history_.Prune(now);
  sampled_ |=
      cluster_.pods().LatestStateOf("").synced && !node_usage.pending() && !pod_usage.pending();
  updates_.Notify();
}

scheduling::Snapshot SchedulingCache::Nodes() const {
  scheduling::Snapshot snapshot;
  nodes_.ForEach(
      [&](std::string_view /*ns*/, const Node& node) { snapshot.nodes.push_back(&node); });
  std::ranges::sort(snapshot.nodes, {}, &Node::name);
  return snapshot;
}

std::unique_ptr<OwnedSnapshot> SchedulingCache::TakeSnapshot() const {
  std::map<std::string_view, scheduling::NamespaceView> views;
  namespaces_.ForEach([&](std::string_view /*ns*/, const kube::NamespaceObject& each) {
    views[each.name].labels = &each.labels;
  });
  cluster_.pods().ForEach(
      [&](std::string_view ns, const Pod& pod) { views[ns].pods.push_back(&pod); });

  auto owned = std::make_unique<OwnedSnapshot>(OwnedSnapshot{Nodes()});
  for (auto& [name, view] : views) {
    view.name = name;
    view.volumes = &owned->volumes[std::string(name)];
    owned->snapshot.namespaces.push_back(std::move(view));
  }
  AddVolumes(*owned);
  return owned;
}

void SchedulingCache::AddVolumes(OwnedSnapshot& owned) const {
  std::map<std::pair<std::string_view, std::string_view>, int> users;
  for (const scheduling::NamespaceView& view : owned.snapshot.namespaces) {
    for (const Pod* pod : view.pods) {
      if (!pod->placement->scheduling || pod->finished()) continue;
      for (const std::string& claim : pod->placement->scheduling->claims)
        ++users[{view.name, claim}];
    }
  }
  claims_.ForEach([&](std::string_view ns, const kube::VolumeClaim& claim) {
    const kube::PersistentVolume* volume = volumes_.Find("", claim.volume);
    if (volume == nullptr || !volume->affinity) return;
    // One of several pods that share such a volume could not mount it anywhere else.
    if (volume->one_node_at_a_time && users[{ns, claim.name}] > 1) return;
    owned.volumes[std::string(ns)][claim.name] = {*volume->affinity};
  });
}

const kube::Informer<Pod>& SchedulingCache::Templates(BuiltInKind kind) {
  const auto decode = [this](JsonView workload) {
    Pod pod = template_decoder_.Decode(workload["spec"]["template"]);
    pod.name = workload["metadata"]["name"].Text();
    return pod;
  };
  kube::Informer<Pod>& informer =
      templates_
          .try_emplace(kind, cluster_.registry(),
                       kube::WatchSpec{cluster_.workloads(kind).resource()}, decode)
          .first->second;
  informer.required = false;
  return informer;
}

}  // namespace ballast::cluster
