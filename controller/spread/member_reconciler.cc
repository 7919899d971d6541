#include "controller/spread/member_reconciler.h"

namespace ballast::controller {
namespace {

// Kubernetes supports no more pods than this in one cluster.
constexpr int kMaxRoom = 150'000;

}  // namespace

CapacityEstimator::Index::Index(const SchedulingCache& placement, scheduling::ScoreWeights weights,
                                Timestamp now)
    : owned(placement.TakeSnapshot()),
      cluster(owned->snapshot),
      scores(spread::ScoreNodes(cluster, placement.history(), weights, now)) {}

spread::MemberCapacity CapacityEstimator::Measure(const SchedulingCache& placement,
                                                  std::string_view ns, const Pod& pod,
                                                  Timestamp now) {
  const Index& index = indexes_.try_emplace(&placement, placement, weights_, now).first->second;
  const scheduling::NamespaceView* home = index.cluster.FindNamespace(ns);
  if (home == nullptr) return {};
  return spread::MeasureMember(index.cluster, index.scores, *home, pod, kMaxRoom);
}

MemberReconciler::MemberReconciler(ClusterCache& home, const std::string& ns,
                                   const SpreadMember& member, std::function<void()> enqueue)
    : ns_(ns),
      enqueue_(std::move(enqueue)),
      client_(home, ns, member, [this](ScaleClient::News /*news*/) { enqueue_(); }) {
  if (client_.target() != nullptr) Attach(*client_.target());
}

void MemberReconciler::Attach(ScaleClient& target) {
  scheduling_ = target.cluster().SharePlacement();
  if (target.built_in())
    template_need_ = scheduling_->Templates(*target.built_in()).demand.Acquire(ns_);
  if (!member().cluster.empty()) remote_autoscalers_ = target.cluster().ShareAutoscalers(ns_);
}

void MemberReconciler::Bar(std::string_view reason, std::string problem) {
  view_ = {nullptr, reason, std::move(problem)};
}

void MemberReconciler::Get(const AutoscalerObjects& local_autoscalers) {
  view_ = client_.Get();
  if (client_.target() == nullptr) return;
  if (!scheduling_) Attach(*client_.target());
  if (view_.scale == nullptr) return;
  last_count_ = writing_.value_or(view_.scale->spec_replicas);
  CheckAutoscalers(remote_autoscalers_ ? *remote_autoscalers_ : local_autoscalers);
  const std::optional<BuiltInKind> kind = client_.target()->built_in();
  // Groups keep their places, so the first choice among them should not be made blind.
  if (client_.worth_waiting() &&
      (scheduling_->loading() ||
       (kind && scheduling_->Templates(*kind).watches.StateOf(ns_).loading()))) {
    view_ = {};
  }
}

void MemberReconciler::CheckAutoscalers(const AutoscalerObjects& autoscalers) {
  for (const auto kind : {kube::AutoscalerKind::kNative, kube::AutoscalerKind::kCustom}) {
    const kube::CacheState& state = autoscalers.StateOf(kind);
    if (state.loading() && client_.worth_waiting()) return Bar("", "");
    if (!state.synced)
      return Bar("Unreachable", "cannot tell whether an autoscaler drives it. " + state.error);
  }
  if (const CachedAutoscaler* driver = autoscalers.DriverOf(TargetKey(ns_, member().target)))
    Bar("MemberClaimed", driver->Title() + " drives its target");
}

spread::MemberState MemberReconciler::Assess(CapacityEstimator& estimator) {
  spread::MemberState state{.reachable = view_.scale != nullptr, .replicas = last_count_};
  if (!state.reachable) return state;
  ScaleClient& target = *client_.target();
  const Ownership ownership{target.built_in(), view_.scale->uid};
  const Pod* newest = nullptr;
  int bound = 0;
  bool any_stuck = false;
  int placed = 0;
  target.cluster().SelectOwnPods(ns_, *view_.scale->selector, ownership, [&](const Pod& pod) {
    if (pod.finished()) return;
    if (newest == nullptr || pod.start_time > newest->start_time) newest = &pod;
    bound += pod.placement->node_name.empty() ? 0 : 1;
    if (pod.terminating) return;
    const Node* node = scheduling_->nodes().store.Find("", pod.placement->node_name);
    if (pod.unschedulable || (node != nullptr && !node->ready)) {
      any_stuck = true;
      return;
    }
    placed += node != nullptr ? 1 : 0;
    state.ready += pod.readiness == Readiness::kTrue ? 1 : 0;
  });
  // Beside stuck pods, a replica whose pod is absent or unbound is no proof that it can run.
  if (any_stuck) state.stuck = std::max(state.replicas - std::max(placed, state.ready), 0);
  if (SteadyNow() - measured_at_ >= target.cluster().options().sync_period * 9 / 10) {
    // We cannot read the template of a custom kind, but its pods show what that makes.
    Measure(estimator,
            ownership.kind
                ? scheduling_->Templates(*ownership.kind).store.Find(ns_, member().target.name)
                : newest,
            bound);
  }
  state.score = score_;
  if (capacity_) state.room = *capacity_ - state.replicas;
  return state;
}

void MemberReconciler::Measure(CapacityEstimator& estimator, const Pod* example, int bound) {
  // While it cannot be measured, the last figure is a better guess than none.
  unmeasured_ = example == nullptr ? "it has no pod to judge by" : scheduling_->Problem();
  if (!unmeasured_.empty()) return;
  const spread::MemberCapacity measured = estimator.Measure(
      *scheduling_, ns_, *example, client_.target()->cluster().client().now().wall);
  measured_at_ = SteadyNow();
  score_ = measured.score;
  capacity_ = measured.room ? std::optional(bound + *measured.room) : std::nullopt;
  if (!measured.room) unmeasured_ = "its pods have a scheduling constraint that cannot be judged";
}

void MemberReconciler::Resize(int replicas, std::function<void(int)> on_written) {
  if (view_.scale == nullptr || writing_) return;
  const int before = view_.scale->spec_replicas;
  if (replicas == before) return write_error_.clear();
  if (retry_timer_.pending()) return;
  writing_ = replicas;
  client_.target()->Write(
      *view_.scale, replicas,
      [this, before, on_written = std::move(on_written)](const auto& outcome) {
        writing_.reset();
        client_.Forget();
        write_error_ = outcome ? "" : outcome.error().message;
        if (!outcome) retry_timer_.FireAfter(backoff_.Next(outcome.error().retry_after));
        if (outcome && *outcome == ScaleClient::Written::kYes) {
          backoff_.Reset();
          on_written(before);
        }
        enqueue_();
      },
      [this](const kube::ApiError& error) { write_error_ = error.message; });
}

}  // namespace ballast::controller
