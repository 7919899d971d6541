#include "controller/autoscaler/autoscaler_controller.h"

namespace ballast::controller {

using kube::AutoscalerKind;

AutoscalerController::AutoscalerController(ClusterCache& cluster, Telemetry& telemetry,
                                           const metrics::Prometheus& prometheus,
                                           const Options& options)
    : options_(options),
      objects_(cluster, options.scope),
      sources_{cluster, objects_, prometheus},
      context_{options.settings,
               options.dry_run,
               sources_,
               telemetry,
               {cluster.client(), "horizontal-pod-autoscaler"},
               StatusQueue(options.status_refreshes_per_second),
               ScaleWriteLimiter(options.max_scale_writes)},
      stock_(options.settings.sync_period, [this] { OnStockChange(); }) {
  subscription_ = {objects_.on_change.Subscribe([this](auto... change) { OnObject(change...); }),
                   objects_.on_rivalry.Subscribe([this](const CachedAutoscaler& conflict) {
                     if (Reconciler* reconciler = kube::FindIn(reconcilers_, conflict.object))
                       reconciler->Enqueue();
                   }),
                   cluster.on_availability.Subscribe([this] { availability_timer_.FireBy({}); }),
                   cluster.on_usage_read.Subscribe([this](std::string_view scope) {
                     ForEach([scope](Reconciler& each) {
                       if (scope.empty() || each.ns() == scope) each.OnUsageRead();
                     });
                   })};
}

void AutoscalerController::OnObject(AutoscalerKind kind, std::string_view ns,
                                    const kube::AutoscalerObject* before,
                                    const kube::AutoscalerObject* after) {
  if (kind == AutoscalerKind::kNative && !options_.native) return;
  const bool replaced = before != nullptr && (after == nullptr || after->uid != before->uid);
  if (replaced) {
    const kube::AutoscalerObject* stored = after != nullptr ? after : before;
    shadow_.Forget(stored);
    reconcilers_.erase(stored);
  }
  if (after == nullptr) return;
  const auto [entry, is_new] =
      reconcilers_.try_emplace(after, context_, ns, CachedAutoscaler{kind, after});
  Reconciler& reconciler = entry->second;
  const bool stock_wrote = kind == AutoscalerKind::kNative && after->stock_wrote_at &&
                           (is_new || after->stock_wrote_at != before->stock_wrote_at);
  if (stock_wrote && !options_.dry_run &&
      stock_.NoteWrite(*after->stock_wrote_at, sources_.cluster.client().now())) {
    reconciler.RecordEvent(
        kube::EventType::kWarning, "StockControllerActive",
        "ballast stands back from native HPAs while kube-controller-manager acts on them");
  }
  if (!started_) return;
  if (is_new || before->spec != after->spec || before->problem != after->problem)
    reconciler.OnSpecChanged();
  if (is_new || before->generation != after->generation) reconciler.Enqueue();
  UpdateActivity(reconciler);
}

void AutoscalerController::OnAvailability() {
  if (!started_) {
    // Binding all at once shows how many namespaces are in use before any watch begins.
    if (objects_.StateOf(AutoscalerKind::kNative).loading() ||
        objects_.StateOf(AutoscalerKind::kCustom).loading())
      return;
    started_ = true;
    ForEach([](Reconciler& each) { each.OnSpecChanged(); });
  }
  ForEach([this](Reconciler& each) {
    UpdateActivity(each);
    each.OnAvailability();
  });
}

void AutoscalerController::UpdateActivity(Reconciler& reconciler) const {
  const AutoscalerKind kind = reconciler.autoscaler().kind;
  const bool chosen = options_.only_name.empty() || options_.only_name == reconciler.object().name;
  reconciler.SetActive(chosen && started_ && leading_ && objects_.StateOf(kind).synced &&
                       (kind != AutoscalerKind::kNative || !standing_back()));
}

void AutoscalerController::OnStockChange() {
  ForEach([this](Reconciler& each) {
    UpdateActivity(each);
    if (each.autoscaler().kind == AutoscalerKind::kNative) each.Reset();
  });
}

void AutoscalerController::SetLeading(bool leading) {
  leading_ = leading;
  if (!leading) shadow_.ForgetAll();
  ForEach([this](Reconciler& each) { UpdateActivity(each); });
}

void AutoscalerController::Reset() {
  ForEach([](Reconciler& each) { each.Reset(); });
}

}  // namespace ballast::controller
