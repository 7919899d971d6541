#include "cluster/scheduling_cache.h"

namespace ballast::controller {
namespace {

// The reads of pods and of nodes that follow one scrape end at about the same time.
constexpr std::chrono::milliseconds kBothReads{100};

template <typename Record>
kube::Cache<Record> CoreCache(ClusterCache& cluster, const char* plural, Record (*decode)(JsonView),
                              bool metadata_only = false) {
  kube::WatchSpec spec = cluster.WatchSpecOf({"", "v1", plural});
  spec.metadata_only = metadata_only;
  return {cluster.client(), std::move(spec), decode, [](auto... /*change*/) {},
          std::cref(cluster.on_availability)};
}

// A reading with no timestamp cannot be told from the last, so it adds nothing to a window.
std::optional<scheduling::Sample> LoadIn(const metrics::UsageReader* source, std::string_view ns,
                                         std::string_view name) {
  static const NameHash cpu_name = HashName("cpu");
  static const NameHash memory_name = HashName("memory");
  const metrics::UsageTable* table = source == nullptr ? nullptr : source->TableOf(ns);
  if (table == nullptr) return std::nullopt;
  const std::optional<Sample> cpu = table->SampleOf(HashName(name), cpu_name);
  const std::optional<Sample> memory = table->SampleOf(HashName(name), memory_name);
  if (!cpu || !memory || !cpu->at) return std::nullopt;
  return scheduling::Sample{*cpu->at, cpu->value, memory->value};
}

}  // namespace

SchedulingCache::SchedulingCache(ClusterCache& cluster)
    : cluster_(cluster),
      nodes_(CoreCache(cluster, "nodes", kube::DecodeNode)),
      namespaces_(CoreCache(cluster, "namespaces", kube::DecodeNamespace, true)),
      claims_(CoreCache(cluster, "persistentvolumeclaims", kube::DecodeVolumeClaim)),
      volumes_(CoreCache(cluster, "persistentvolumes", kube::DecodePersistentVolume)),
      history_(cluster.options().window) {
  for (kube::WatchSet* each :
       {&nodes_.watches, &namespaces_.watches, &claims_.watches, &volumes_.watches})
    each->SetNamespaces({""});
  template_decoder_.KeepSchedulingFields(true);

  const auto record = [this](auto... /*scope*/) { record_timer_.FireBy(SteadyNow() + kBothReads); };
  subscriptions_ = {cluster.on_usage_read.Subscribe(record),
                    cluster.on_node_usage_read.Subscribe(record),
                    cluster.on_availability.Subscribe(record)};
}

// Only once the nodes have been listed: with rights in one namespace alone, cluster-wide requests
// would take the place of the autoscalers' own, and fail.
void SchedulingCache::Widen() {
  widened_ = true;
  cluster_.KeepPlacementOfPods(true);
  cluster_.usage().CoverNodes(true);
  subscriptions_.push_back(cluster_.pods().demand.Acquire(""));
  subscriptions_.push_back(cluster_.usage_demand().Acquire(""));
}

SchedulingCache::~SchedulingCache() {
  cluster_.KeepPlacementOfPods(false);
  cluster_.usage().CoverNodes(false);
}

void SchedulingCache::ForEachWatchSet(
    const std::function<void(const kube::WatchSet&)>& visit) const {
  for (const kube::WatchSet* each : {&nodes_.watches, &namespaces_.watches, &claims_.watches,
                                     &volumes_.watches, &std::as_const(cluster_.pods().watches)})
    visit(*each);
}

bool SchedulingCache::loading() const {
  if (const kube::CacheState& nodes = nodes_.watches.StateOf(""); !nodes.synced)
    return nodes.loading();
  bool awaited = !sampled_;
  ForEachWatchSet([&](const kube::WatchSet& each) { awaited |= each.StateOf("").loading(); });
  return awaited;
}

std::string SchedulingCache::Problem() const {
  if (const kube::CacheState& nodes = nodes_.watches.StateOf(""); !widened_)
    return nodes.error.empty() ? "listing nodes" : nodes.error;
  std::string problem;
  ForEachWatchSet([&](const kube::WatchSet& each) {
    const kube::CacheState& state = each.StateOf("");
    if (!state.fresh && problem.empty())
      problem = state.loading() ? "listing " + each.resource().Name() : state.error;
  });
  return problem;
}

void SchedulingCache::RecordSamples() {
  if (!nodes_.watches.StateOf("").synced) return on_samples();
  if (!widened_) return Widen();
  const Timestamp now = cluster_.client().now().wall;
  const metrics::UsageReader* node_usage = cluster_.usage().nodes();
  nodes_.store.ForEach([&](std::string_view /*ns*/, const Node& node) {
    if (const auto sample = LoadIn(node_usage, "", node.name))
      history_.RecordNode(node.name, *sample, now);
  });
  const metrics::UsageReader* pod_usage = cluster_.usage().ReaderOf("");
  cluster_.pods().store.ForEach([&](std::string_view ns, const Pod& pod) {
    if (const auto sample = LoadIn(pod_usage, ns, pod.name))
      history_.RecordPod(ns, pod.name, *sample, now);
  });
  history_.Prune(now);
  if (!sampled_) {
    sampled_ = true;
    sampled_ =
        !loading() && node_usage->answered() && pod_usage != nullptr && pod_usage->answered();
  }
  on_samples();
}

scheduling::Snapshot SchedulingCache::Nodes() const {
  scheduling::Snapshot snapshot;
  nodes_.store.ForEach(
      [&](std::string_view /*ns*/, const Node& node) { snapshot.nodes.push_back(&node); });
  std::ranges::sort(snapshot.nodes, {}, &Node::name);
  return snapshot;
}

std::unique_ptr<OwnedSnapshot> SchedulingCache::TakeSnapshot() const {
  std::map<std::string_view, scheduling::NamespaceView> views;
  namespaces_.store.ForEach([&](std::string_view /*ns*/, const kube::NamespaceObject& each) {
    views[each.name].labels = &each.labels;
  });
  cluster_.pods().store.ForEach(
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
  claims_.store.ForEach([&](std::string_view ns, const kube::VolumeClaim& claim) {
    const kube::PersistentVolume* volume = volumes_.store.Find("", claim.volume);
    if (volume == nullptr || !volume->affinity) return;
    // One of several pods that share such a volume could not mount it anywhere else.
    if (volume->one_node_at_a_time && users[{ns, claim.name}] > 1) return;
    owned.volumes[std::string(ns)][claim.name] = {*volume->affinity};
  });
}

DemandedCache<Pod>& SchedulingCache::Templates(BuiltInKind kind) {
  return templates_
      .try_emplace(
          kind, cluster_.client(),
          cluster_.WatchSpecOf(cluster_.Workloads(kind).watches.resource()),
          [this](JsonView workload) {
            Pod pod = template_decoder_.Decode(workload["spec"]["template"]);
            pod.name = workload["metadata"]["name"].Text();
            return pod;
          },
          [](auto... /*change*/) {}, std::cref(cluster_.on_availability))
      .first->second;
}

}  // namespace ballast::controller
