#pragma once

#include "cluster/cluster_cache.h"

namespace ballast::cluster {

struct ScaleView {
  const kube::Scale* scale = nullptr;  // Valid until the loop's next turn.
  bool stale = false;
};

struct ScaleError {
  std::string message;
  bool not_found = false;
};

// Reads one object with a scale subresource. A built-in kind comes from its informer. Any other is
// read through /scale: when a watch of its metadata shows a new version, or for every Get if it
// cannot be watched. ScaleWriter does the writing. Loop only.
class ScaleClient {
 public:
  using Change = ClusterCache::TargetChange;

  // `ns` must outlive it.
  ScaleClient(ClusterCache& cluster, std::string_view ns, ObjectRef ref,
              std::function<void(Change)> on_change);

  Loadable<ScaleView, ScaleError> Get();

  // Only after Get has given a scale.
  [[nodiscard]] kube::Request NewRequest(kube::Lane lane, kube::Method method) const;
  // Stores a scale that the server sent in the course of a write.
  void NoteWrite(kube::Scale scale);

  [[nodiscard]] ClusterCache& cluster() const { return cluster_; }
  [[nodiscard]] std::string_view ns() const { return ns_; }
  [[nodiscard]] std::optional<BuiltInKind> built_in() const { return built_in_; }

 private:
  // What only a custom kind needs.
  struct Custom {
    kube::Resource resource;
    const kube::Informer<kube::ObjectMeta>* metadata = nullptr;
    Loadable<kube::Scale> fetched;
    Instant usable_until;  // Of a fetch that no Get has used yet.
    kube::Call call;
  };

  Loadable<ScaleView, ScaleError> GetCustom();
  void Fetch();
  [[nodiscard]] ScaleError NotFound(const kube::ObjectSink& cache) const;

  ClusterCache& cluster_;
  std::string_view ns_;
  ObjectRef ref_;
  std::optional<BuiltInKind> built_in_;
  std::function<void(Change)> on_change_;
  std::unique_ptr<Custom> custom_;
  Subscription acquired_;
  Subscription changes_;
};

}  // namespace ballast::cluster
