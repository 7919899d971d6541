#include "controller/autoscaler/autoscaler_controller.h"

namespace ballast::controller {

using kube::AutoscalerKind;

namespace {

FairQueue::Limits ScaleWriteLimits(std::size_t slots) {
  return {slots, std::max<std::size_t>(slots / 2, 1)};
}

}  // namespace

AutoscalerController::AutoscalerController(InputSources sources, const Signal<>& availability,
                                           const PodMover* pod_mover, StatusQueue& statuses,
                                           Telemetry& telemetry, const Options& options)
    : options_(options),
      cluster_(sources.cluster),
      context_{options.settings,
               options.dry_run,
               std::move(sources),
               pod_mover,
               statuses,
               telemetry,
               {cluster_.client(), "horizontal-pod-autoscaler"},
               {cluster_.loop(), ScaleWriteLimits(options.max_scale_writes)}},
      builtin_(cluster_.loop(), options.settings.sync_period,
               [this](std::string_view ns) { OnBuiltinChange(ns); }) {
  subscriptions_ = {
      availability.Subscribe([this] { availability_timer_.FireBy({}); }),
      cluster_.owners().contended().Subscribe([this](cluster::TargetOwner other) {
        if (other.autoscaler == nullptr) return;
        if (Reconciler* reconciler = FindIn(reconcilers_, HashName(other.autoscaler->uid)))
          reconciler->Enqueue();
      })};
  for (const AutoscalerKind kind : kube::kAutoscalerKinds) {
    // Native HPAs are cached even if we do not act on them, because an Autoscaler must not fight
    // one.
    const auto& informer = cluster_.autoscalers(kind);
    subscriptions_.push_back(informer.Acquire(options.scope));
    if (kind == AutoscalerKind::kCustom || options.native)
      subscriptions_.push_back(
          informer.changes().Subscribe([this](auto... change) { OnObject(change...); }));
  }
}

AutoscalerController::~AutoscalerController() = default;

const kube::CacheState& AutoscalerController::StateOf(AutoscalerKind kind) const {
  return cluster_.autoscalers(kind).StateOf(options_.scope);
}

void AutoscalerController::OnObject(std::string_view ns, const kube::AutoscalerObject* before,
                                    const kube::AutoscalerObject* after) {
  if (before != nullptr && (after == nullptr || after->uid != before->uid)) {
    shadow_.Forget(after != nullptr ? after : before);
    reconcilers_.erase(HashName(before->uid));
  }
  if (after == nullptr) return;

  const auto [entry, is_new] = reconcilers_.try_emplace(HashName(after->uid), context_, ns, *after);
  Reconciler& reconciler = entry->second;
  NoteForeignWrite(reconciler, is_new ? nullptr : before);
  if (!started_) return;
  if (!is_new) reconciler.ForgetWhatChanged(before->spec);
  if (is_new || before->spec != after->spec || before->problem != after->problem)
    reconciler.OnSpecChanged();
  if (is_new || before->generation != after->generation) reconciler.Enqueue();
  UpdateActivity(reconciler);
}

void AutoscalerController::NoteForeignWrite(Reconciler& reconciler,
                                            const kube::AutoscalerObject* before) {
  const kube::AutoscalerObject& object = reconciler.object();
  if (object.kind != AutoscalerKind::kNative || options_.dry_run ||
      object.foreign_write.at <= (before != nullptr ? before->foreign_write.at : Timestamp{}))
    return;
  if (builtin_.NoteWrite(reconciler.ns(), HashName(object.uid), object.foreign_write,
                         cluster_.client().now())) {
    reconciler.RecordEvent(kube::EventType::kWarning, "StockControllerActive",
                           "ballast stands back from this namespace's native HPAs while another "
                           "controller writes their status");
  }
}

void AutoscalerController::OnAvailability() {
  if (!started_) {
    // Acquiring for all at once shows how many namespaces are in use before any watch begins.
    if (StateOf(AutoscalerKind::kNative).health.pending() ||
        StateOf(AutoscalerKind::kCustom).health.pending())
      return;
    started_ = true;
    for (auto& [uid, reconciler] : reconcilers_) reconciler.OnSpecChanged();
  }
  for (auto& [uid, reconciler] : reconcilers_) {
    UpdateActivity(reconciler);
    reconciler.OnAvailability();
  }
}

void AutoscalerController::UpdateActivity(Reconciler& reconciler) const {
  const AutoscalerKind kind = reconciler.object().kind;
  reconciler.SetActive(
      started_ && StateOf(kind).synced &&
      leadership_.at(static_cast<std::size_t>(kind)).Covers(reconciler.ns()) &&
      (kind != AutoscalerKind::kNative || !builtin_.standing_back(reconciler.ns())));
}

void AutoscalerController::OnBuiltinChange(std::string_view ns) {
  const auto update = [&](const kube::AutoscalerObject& object) {
    Reconciler& reconciler = reconcilers_.at(HashName(object.uid));
    UpdateActivity(reconciler);
    reconciler.Reset();
  };
  const auto& natives = cluster_.autoscalers(AutoscalerKind::kNative);
  if (ns != BuiltinHpaDetector::kForAll) return natives.ForEachIn(ns, update);
  natives.ForEach([&](std::string_view /*ns*/, const auto& object) { update(object); });
}

void AutoscalerController::SetLeadership(Duty duty, const Leadership& leadership) {
  if (duty == Duty::kRebalancing) return;
  const AutoscalerKind kind =
      duty == Duty::kNativeHpas ? AutoscalerKind::kNative : AutoscalerKind::kCustom;
  const Leadership before =
      std::exchange(leadership_.at(static_cast<std::size_t>(kind)), leadership);
  for (auto& [uid, reconciler] : reconcilers_) {
    if (reconciler.object().kind != kind) continue;
    if (!leadership.Covers(reconciler.ns())) shadow_.Forget(&reconciler.object());
    if (leadership.ChangesHands(before, reconciler.ns())) reconciler.Reset();
    UpdateActivity(reconciler);
  }
}

}  // namespace ballast::controller
