#include "cluster/owner_index.h"

namespace ballast::controller {
namespace {

using kube::AutoscalerKind;
using kube::AutoscalerObject;

// Empty for an autoscaler that is absent or would not write.
std::string DrivenTarget(std::string_view ns, const AutoscalerObject* object) {
  if (object == nullptr || object->spec.mode == Mode::kDryRun) return "";
  return TargetKey(ns, object->spec.target);
}

}  // namespace

AutoscalerObjects::AutoscalerObjects(ClusterCache& cluster, const std::string& scope)
    : scope_(scope),
      native_(MakeCache(cluster, AutoscalerKind::kNative)),
      custom_(MakeCache(cluster, AutoscalerKind::kCustom)) {
  native_.watches.SetNamespaces({scope});
  custom_.watches.SetNamespaces({scope});
}

kube::Cache<AutoscalerObject> AutoscalerObjects::MakeCache(ClusterCache& cluster,
                                                           AutoscalerKind kind) {
  kube::WatchSpec spec = kind == AutoscalerKind::kCustom ? cluster.OptionalKind(ResourceOf(kind))
                                                         : cluster.WatchSpecOf(ResourceOf(kind));
  return {cluster.client(), std::move(spec), kube::DecodeAutoscaler,
          [this, kind](std::string_view ns, const AutoscalerObject* before,
                       const AutoscalerObject* after) {
            UpdateDrivers(kind, ns, before, after);
            on_change(kind, ns, before, after);
          },
          std::cref(cluster.on_availability)};
}

void AutoscalerObjects::UpdateDrivers(AutoscalerKind kind, std::string_view ns,
                                      const AutoscalerObject* before,
                                      const AutoscalerObject* after) {
  const std::string old_target = DrivenTarget(ns, before);
  const std::string new_target = DrivenTarget(ns, after);
  if (old_target == new_target) return;
  const AutoscalerObject* stored = after != nullptr ? after : before;
  if (!old_target.empty()) {
    std::vector<CachedAutoscaler>& drivers = drivers_.at(HashName(old_target));
    std::erase_if(drivers, [&](const CachedAutoscaler& each) { return each.object == stored; });
    std::ranges::for_each(drivers, std::cref(on_rivalry));
    if (drivers.empty()) drivers_.erase(HashName(old_target));
  }
  if (!new_target.empty()) {
    std::vector<CachedAutoscaler>& drivers = drivers_[HashName(new_target)];
    std::ranges::for_each(drivers, std::cref(on_rivalry));
    drivers.push_back({kind, stored});
  }
}

const CachedAutoscaler* AutoscalerObjects::DriverOf(const std::string& target) const {
  const auto* drivers = kube::FindIn(drivers_, HashName(target));
  if (drivers == nullptr) return nullptr;
  return &*std::ranges::min_element(*drivers, {}, [](const CachedAutoscaler& each) {
    return std::tie(each.kind, each.object->created, each.object->name);
  });
}

}  // namespace ballast::controller
