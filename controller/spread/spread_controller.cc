#include "controller/spread/spread_controller.h"

namespace ballast::controller {

SpreadController::SpreadController(cluster::ClusterSet& clusters, StatusQueue& statuses,
                                   Telemetry& telemetry, std::string scope, const Options& options)
    : context_{clusters, statuses, options.planning, {clusters.local().client(), "ballast-spread"}},
      telemetry_(telemetry),
      scope_(std::move(scope)),
      weights_(options.weights),
      subscriptions_{
          cluster_.spreads().Acquire(scope_),
          cluster_.spreads().changes().Subscribe([this](auto... change) { OnSpread(change...); }),
          clusters.availability().Subscribe([this] { EnqueueAll(); })} {}

SpreadController::~SpreadController() = default;

void SpreadController::OnSpread(std::string_view ns, const kube::SpreadObject* before,
                                const kube::SpreadObject* after) {
  const kube::SpreadObject* stored = after != nullptr ? after : before;
  if (before != nullptr && (after == nullptr || after->stored.uid != before->stored.uid)) {
    reconcilers_.erase(stored);
    due_.erase(stored);
  }
  if (after == nullptr) return;
  const auto [entry, is_new] =
      reconcilers_.try_emplace(after, context_, ns, *after, [this, after] { Enqueue(after); });
  if (!is_new && before->stored.generation == after->stored.generation) return;
  entry->second.OnSpecChanged();
  Enqueue(after);
}

void SpreadController::SetLeadership(Duty duty, const Leadership& leadership) {
  if (duty != Duty::kAutoscalers) return;
  const Leadership before = std::exchange(leadership_, leadership);
  for (auto& [spread, reconciler] : reconcilers_) {
    if (leadership.ChangesHands(before, reconciler.ns())) reconciler.Reset();
    if (leadership.Covers(reconciler.ns()) && !before.Covers(reconciler.ns())) Enqueue(spread);
  }
  loop_.SetActive(leadership.leading && !stopping_);
}

void SpreadController::Stop() {
  stopping_ = true;
  loop_.SetActive(false);
}

Controller::PendingWrites SpreadController::pending_writes() const {
  return {
      std::ranges::any_of(reconcilers_, [](const auto& each) { return each.second.writing(); })};
}

void SpreadController::Enqueue(const kube::SpreadObject* spread) {
  constexpr std::chrono::milliseconds kBatchDelay{50};
  due_.insert(spread);
  loop_.Enqueue(kBatchDelay);
  resync_timer_.FireBy(cluster_.loop().now() + context_.clusters.sync_period());
}

void SpreadController::EnqueueAll() {
  for (const auto& [spread, reconciler] : reconcilers_) Enqueue(spread);
}

void SpreadController::ReconcileBatch() {
  // A total that may be out of date is no ground for changing a member.
  if (!cluster_.spreads().StateOf(scope_).health) return;
  CapacityEstimator estimator(weights_);
  // A large batch is cut, so that it leaves half of the loop to the autoscalers.
  constexpr std::chrono::milliseconds kMaxBatchTime{200};
  const Instant began = cluster_.loop().now();
  for (std::size_t left = due_.size(); left > 0 && cluster_.loop().now() - began < kMaxBatchTime;
       --left) {
    const auto next = due_.upper_bound(last_reconciled_);
    last_reconciled_ = due_.extract(next != due_.end() ? next : due_.begin()).value();
    SpreadReconciler& reconciler = reconcilers_.at(last_reconciled_);
    if (leadership_.Covers(reconciler.ns()) && reconciler.Reconcile(estimator))
      telemetry_.CountReconcile("spread");
  }
  const Instant ended = cluster_.loop().now();
  loop_.RateLimitUntil(ended + (ended - began));
  if (!due_.empty()) loop_.Enqueue();
}

}  // namespace ballast::controller
