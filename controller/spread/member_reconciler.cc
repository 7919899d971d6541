#include "controller/spread/member_reconciler.h"

namespace ballast::controller {

MemberReconciler::MemberReconciler(cluster::ClusterSet& clusters, std::string_view ns,
                                   const kube::SpreadObject& spread, const SpreadMember& member,
                                   std::function<void()> enqueue)
    : clusters_(clusters),
      ns_(ns),
      spread_(spread),
      enqueue_(std::move(enqueue)),
      client_(clusters, ns, member, [this](MemberClient::Change /*change*/) { enqueue_(); }),
      writer_(clusters.local().loop(), std::bind_front(&MemberReconciler::OnScaleOutcome, this)) {
  RestoreCount();
  if (client_.target() != nullptr) Attach(*client_.target());
}

MemberReconciler::~MemberReconciler() = default;

void MemberReconciler::Attach(cluster::ScaleClient& target) {
  cluster::ClusterCache& cluster = target.cluster();
  scheduling_ = clusters_.SchedulingOf(cluster);
  if (target.built_in())
    subscriptions_.push_back(scheduling_->Templates(*target.built_in()).Acquire(ns_));
  for (const kube::AutoscalerKind kind : kube::kAutoscalerKinds)
    subscriptions_.push_back(cluster.autoscalers(kind).Acquire(ns_));
  const cluster::TargetKey key = cluster::KeyOf(ns_, member().target);
  const cluster::TargetOwner self{.spread = &spread_};
  cluster.owners().Add(key, self);
  subscriptions_.push_back(
      OnUnsubscribe([&cluster, key, self] { cluster.owners().Remove(key, self); }));
}

void MemberReconciler::RestoreCount() {
  if (const int* count = FindIn(spread_.last_counts, member().name)) last_count_ = *count;
}

void MemberReconciler::Refresh() {
  scale_ = client_.Get();
  cluster::ScaleClient* target = client_.target();
  if (target != nullptr && !scheduling_) Attach(*target);
  if (!scale_) return;
  last_count_ = write_ ? write_->to : (*scale_)->spec_replicas;
  CheckOwnership(target->cluster());
  // A selected group stays selected, so the first choice should wait for the measurements.
  const std::optional<cluster::BuiltInKind> kind = target->built_in();
  if (client_.worth_waiting() &&
      (scheduling_->readiness().pending() ||
       (kind && scheduling_->Templates(*kind).StateOf(ns_).health.pending()))) {
    scale_ = Pending{};
  }
}

void MemberReconciler::CheckOwnership(cluster::ClusterCache& cluster) {
  for (const kube::AutoscalerKind kind : kube::kAutoscalerKinds) {
    const Error* set_aside = cluster.autoscalers(kind).FindSetAside(ns_);
    const Loadable<Ok> listed =
        set_aside != nullptr ? *set_aside : cluster.autoscalers(kind).StateOf(ns_).readable();
    if (listed) continue;
    if (listed.pending() && client_.worth_waiting()) {
      scale_ = Pending{};
    } else {
      scale_ = MemberError{"Unreachable", "cannot tell whether an autoscaler drives it. " +
                                              (listed.failed() ? listed.error().message : "")};
    }
    return;
  }
  const cluster::TargetOwner owner = cluster.owners().OwnerOf(cluster::KeyOf(ns_, member().target));
  if (owner.autoscaler != nullptr) return Exclude(owner.autoscaler->Title() + " drives its target");
  if (owner.spread != &spread_) Exclude("its target is a member of Spread " + owner.spread->name);
}

spread::MemberState MemberReconciler::Assess(CapacityEstimator& estimator) {
  spread::MemberState state{.reachable = static_cast<bool>(scale_), .replicas = last_count_};
  if (!scale_) return state;
  const cluster::ScaleClient& target = *client_.target();
  const cluster::Ownership ownership{target.built_in(), (*scale_)->uid};
  const Pod* newest = nullptr;
  int bound = 0;
  bool any_stuck = false;
  int placed = 0;
  for (const Pod* pod : target.cluster().OwnPods(ns_, *(*scale_)->selector, ownership)) {
    if (pod->finished()) continue;
    if (newest == nullptr || pod->start_time > newest->start_time) newest = pod;
    bound += pod->placement->node_name.empty() ? 0 : 1;
    if (pod->terminating) continue;
    const Node* node = scheduling_->nodes().Find("", pod->placement->node_name);
    if (pod->unschedulable || (node != nullptr && !node->ready)) {
      any_stuck = true;
      continue;
    }
    placed += node != nullptr ? 1 : 0;
    state.ready += pod->readiness == Readiness::kTrue ? 1 : 0;
  }
  // Beside stuck pods, a replica whose pod is absent or unbound is no proof that it can run.
  if (any_stuck) state.stuck = std::max(state.replicas - std::max(placed, state.ready), 0);

  if (target.cluster().loop().now() - measured_at_ >= clusters_.sync_period() * 9 / 10) {
    // We cannot read the template of a custom kind, so its newest pod stands in.
    Measure(estimator,
            ownership.kind ? scheduling_->Templates(*ownership.kind).Find(ns_, member().target.name)
                           : newest,
            bound);
  }
  state.score = score_;
  if (capacity_) state.room = *capacity_ - state.replicas;
  return state;
}

// While it cannot be measured, the last figures stay: they are a better guess than none.
void MemberReconciler::Measure(CapacityEstimator& estimator, const Pod* example, int bound) {
  const Loadable<Ok> health =
      example != nullptr ? scheduling_->health() : Error{"it has no pod to judge by"};
  unmeasured_ = health.failed() ? health.error().message : health ? "" : "listing nodes and pods";
  if (!health) return;
  const Now now = client_.target()->cluster().client().now();
  const spread::MemberCapacity measured = estimator.Measure(*scheduling_, ns_, *example, now.wall);
  measured_at_ = now.instant;
  score_ = measured.score;
  capacity_ = measured.room ? std::optional(bound + *measured.room) : std::nullopt;
  if (!measured.room) unmeasured_ = "its pods have a scheduling constraint that cannot be judged";
}

void MemberReconciler::Resize(int replicas, std::function<void(int)> on_written) {
  if (!scale_ || write_) return;
  const kube::Scale& scale = **scale_;
  if (replicas == scale.spec_replicas) return write_error_.clear();
  if (!writer_.idle()) return;
  write_ = {scale.spec_replicas, replicas, std::move(on_written)};
  writer_.Start(*client_.target(), scale, replicas);
}

void MemberReconciler::OnScaleOutcome(cluster::ScaleWriter::Outcome outcome,
                                      const kube::ApiError& error) {
  using enum cluster::ScaleWriter::Outcome;
  if (outcome != kReady)
    write_error_ = outcome == kFailed || outcome == kUnknown ? error.message : "";
  if (outcome == kUnknown) return;
  if (outcome == kWritten) write_->on_written(write_->from);
  write_.reset();
  client_.Invalidate();
  enqueue_();
}

}  // namespace ballast::controller
