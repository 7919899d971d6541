#include "controller/spread/spread_controller.h"

namespace ballast::controller {

Spreading::Spreading(Cluster& cluster, const AutoscalerObjects& autoscalers, std::string scope,
                     const Options& options)
    : context_{cluster, autoscalers, options.patience, {cluster.client(), "ballast-spread"}},
      scope_(std::move(scope)),
      weights_(options.weights) {
  registrations_ = {cluster.spreads().demand.Need(scope_),
                    cluster.on_spread.Listen([this](auto... change) { OnSpread(change...); }),
                    cluster.on_availability.Listen([this] { WakeAll(); })};
}

void Spreading::OnSpread(std::string_view ns, const kube::SpreadObject* before,
                         const kube::SpreadObject* after) {
  const kube::SpreadObject* stored = after != nullptr ? after : before;
  if (before != nullptr && (after == nullptr || after->stored.uid != before->stored.uid)) {
    reconcilers_.erase(stored);
    due_.erase(stored);
  }
  if (after == nullptr) return;
  const auto [entry, is_new] =
      reconcilers_.try_emplace(after, context_, ns, *after, [this, after] { Wake(after); });
  if (!is_new && before->stored.generation == after->stored.generation) return;
  entry->second.Bind();
  Wake(after);
}

void Spreading::SetLeading(bool leading) {
  leading_ = leading;
  WakeAll();
}

void Spreading::Reset() {
  for (auto& [spread, reconciler] : reconcilers_) reconciler.Reset();
}

bool Spreading::writing() const {
  return std::ranges::any_of(reconcilers_, [](const auto& each) { return each.second.writing(); });
}

void Spreading::Wake(const kube::SpreadObject* spread) {
  constexpr std::chrono::milliseconds kGathering{50};
  due_.insert(spread);
  batch_timer_.FireBy(kube::SteadyNow() + kGathering);
  period_timer_.FireBy(kube::SteadyNow() + context_.cluster.options().sync_period);
}

void Spreading::WakeAll() {
  for (const auto& [spread, reconciler] : reconcilers_) Wake(spread);
}

void Spreading::RunBatch() {
  // A total that may be out of date is no ground for changing a member.
  if (!leading_ || !context_.cluster.spreads().watches.StateOf(scope_).fresh) return;
  RoomGauge gauge(weights_);
  for (const kube::SpreadObject* spread : std::exchange(due_, {}))
    reconcilers_.at(spread).Pass(gauge);
}

}  // namespace ballast::controller
