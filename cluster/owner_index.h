#pragma once

#include "cluster/cluster_cache.h"
#include "kube/codec/autoscaler.h"

namespace ballast::controller {

// An autoscaler in its cache. The pointer is valid until its removal is announced.
struct CachedAutoscaler {
  kube::AutoscalerKind kind;
  const kube::AutoscalerObject* object = nullptr;

  // Such as "Autoscaler web".
  [[nodiscard]] std::string Title() const { return std::string(NameOf(kind)) + ' ' + object->name; }
};

// The caches of both kinds of autoscaler, and who drives which target. Native HPAs are watched even
// if we do not act on them, because an Autoscaler must not fight one. Loop only.
class AutoscalerObjects {
 public:
  // An empty `scope` is all namespaces.
  AutoscalerObjects(ClusterCache& cluster, const std::string& scope);

  [[nodiscard]] kube::Cache<kube::AutoscalerObject>& cache(kube::AutoscalerKind kind) {
    return kind == kube::AutoscalerKind::kNative ? native_ : custom_;
  }
  [[nodiscard]] const kube::CacheState& StateOf(kube::AutoscalerKind kind) const {
    return (kind == kube::AutoscalerKind::kNative ? native_ : custom_).watches.StateOf(scope_);
  }

  // The autoscaler with the first right to a target, by its TargetKey: a native HPA, or else the
  // oldest Autoscaler. Null if none would write to it.
  [[nodiscard]] const CachedAutoscaler* DriverOf(const std::string& target) const;

  // As a Store's observer is called.
  Signal<kube::AutoscalerKind, std::string_view, const kube::AutoscalerObject*,
         const kube::AutoscalerObject*>
      on_change;
  // One of the autoscalers of a target that has gained or lost another.
  Signal<const CachedAutoscaler&> on_rivalry;

 private:
  kube::Cache<kube::AutoscalerObject> MakeCache(ClusterCache& cluster, kube::AutoscalerKind kind);
  void UpdateDrivers(kube::AutoscalerKind kind, std::string_view ns,
                     const kube::AutoscalerObject* before, const kube::AutoscalerObject* after);

  std::string scope_;
  std::unordered_map<NameHash, std::vector<CachedAutoscaler>> drivers_;
  kube::Cache<kube::AutoscalerObject> native_;
  kube::Cache<kube::AutoscalerObject> custom_;
};

[[nodiscard]] inline std::string TargetKey(std::string_view ns, const ObjectRef& ref) {
  return TargetKey(ns, ref.group(), ref.kind, ref.name);
}

}  // namespace ballast::controller
