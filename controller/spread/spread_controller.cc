#include "controller/spread/spread_controller.h"

namespace ballast::controller {

SpreadController::SpreadController(ClusterCache& cluster, const AutoscalerObjects& autoscalers,
                                   std::string scope, const Options& options)
    : context_{cluster, autoscalers, options.patience, {cluster.client(), "ballast-spread"}},
      scope_(std::move(scope)),
      weights_(options.weights) {
  subscriptions_ = {cluster.spreads().demand.Acquire(scope_),
                    cluster.on_spread.Subscribe([this](auto... change) { OnSpread(change...); }),
                    cluster.on_availability.Subscribe([this] { EnqueueAll(); })};
}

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

void SpreadController::SetLeading(bool leading) {
  leading_ = leading;
  EnqueueAll();
}

void SpreadController::Reset() {
  for (auto& [spread, reconciler] : reconcilers_) reconciler.Reset();
}

bool SpreadController::writing() const {
  return std::ranges::any_of(reconcilers_, [](const auto& each) { return each.second.writing(); });
}

void SpreadController::Enqueue(const kube::SpreadObject* spread) {
  constexpr std::chrono::milliseconds kGathering{50};
  due_.insert(spread);
  batch_timer_.FireBy(SteadyNow() + kGathering);
  period_timer_.FireBy(SteadyNow() + context_.cluster.options().sync_period);
}

void SpreadController::EnqueueAll() {
  for (const auto& [spread, reconciler] : reconcilers_) Enqueue(spread);
}

void SpreadController::RunBatch() {
  // A total that may be out of date is no ground for changing a member.
  if (!leading_ || !context_.cluster.spreads().watches.StateOf(scope_).fresh) return;
  CapacityEstimator estimator(weights_);
  for (const kube::SpreadObject* spread : std::exchange(due_, {}))
    reconcilers_.at(spread).Reconcile(estimator);
}

}  // namespace ballast::controller
