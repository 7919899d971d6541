#include "controller/autoscaler/shadow.h"

#include <fmt/format.h>
#include <glog/logging.h>

namespace ballast::controller {
namespace {

// Causes beside the recommender's departures.
constexpr std::string_view kOwnSpecRule = "OwnSpec";
constexpr std::string_view kMetricFailedRule = "MetricFailed";
constexpr std::string_view kUnexplainedRule = "Unexplained";

void CountDifferences(Telemetry& telemetry, std::string_view rule, int amount) {
  telemetry.Count("ballast_shadow_differences_total",
                  "Times that a dry run decided otherwise than the target's real autoscaler.",
                  {{"rule", std::string(rule)}}, amount);
}

// A counter that first appears at 1 shows no increase.
void DeclareRules(Telemetry& telemetry) {
  using recommender::Departure;
  for (int i = 0; i < static_cast<int>(Departure::kCount); ++i)
    CountDifferences(telemetry, NameOf(static_cast<Departure>(i)), 0);
  for (const std::string_view rule : {kOwnSpecRule, kMetricFailedRule, kUnexplainedRule})
    CountDifferences(telemetry, rule, 0);
}

bool DecideAlike(const AutoscalerSpec& ours, const AutoscalerSpec& other) {
  if (&ours == &other) return true;
  AutoscalerSpec copy = ours;
  copy.mode = other.mode;
  copy.target = other.target;
  return copy == other;
}

bool Reaches(int count, int from, int to) { return to > from ? count >= to : count <= to; }

}  // namespace

// A window starts at each side's last pass before the load fell, and ends at a pass too: so two
// periods can lie between equal decisions. The rest is for reading and writing.
Shadow::Shadow(ReconcilerContext& context, const AutoscalerObjects& objects)
    : context_(context),
      objects_(objects),
      patience_(2 * context.settings.sync_period +
                std::max<Duration>(context.settings.sync_period, std::chrono::seconds{3})),
      subscription_(context.on_pass.Subscribe(std::bind_front(&Shadow::OnReconcile, this))) {}

const CachedAutoscaler* Shadow::OtherDriverOf(const Reconciler& reconciler) const {
  if (reconciler.autoscaler().kind == kube::AutoscalerKind::kNative)
    return context_.dry_run ? &reconciler.autoscaler() : nullptr;
  const AutoscalerSpec& spec = reconciler.object().spec;
  if (spec.mode != Mode::kDryRun) return nullptr;
  return objects_.DriverOf(TargetKey(reconciler.ns(), spec.target));
}

Shadow::Watched& Shadow::Watch(const Reconciler& reconciler, Instant now) {
  if (Watched* known = kube::FindIn(watched_, &reconciler.object())) return *known;
  if (watched_.empty()) DeclareRules(context_.telemetry);
  return watched_[&reconciler.object()] = {
             .since = now,
             .differs = context_.telemetry.AddGauge(
                 "ballast_shadow_differs",
                 "1 while a dry run and the target's real autoscaler disagree.",
                 {{"kind", std::string(NameOf(reconciler.autoscaler().kind))},
                  {"namespace", reconciler.ns()},
                  {"name", reconciler.object().name}})};
}

Shadow::Opinion Shadow::OpinionOf(const Reconciler& reconciler, const ReconcileReport& report,
                                  const kube::AutoscalerObject& other, Instant since) const {
  using Verdict = recommender::Decision::Verdict;
  const recommender::Decision& decision = *report.decision;
  const recommender::RecommenderInput& input = *report.input;
  Opinion opinion{.generation = reconciler.object().generation,
                  .current = decision.current,
                  .replicas = decision.replicas,
                  .eventual = decision.replicas,
                  .held_by_rule = decision.departures.Has(recommender::Departure::kDirection) ||
                                  decision.departures.Has(recommender::Departure::kRollout),
                  .other_scaled_at = other.status.last_scale_time};
  // The count at our first pass holds for one window, in place of a history that the other has.
  const Instant first_sight_ends = since + std::max(input.rules.up_window, input.rules.down_window);
  const Instant soon = std::max(input.now.instant, first_sight_ends) + patience_;
  if (decision.verdict == Verdict::kComputed && decision.stabilized.until < soon) {
    const recommender::Bounds bounds = decision.scheduled.bounds;
    opinion.eventual = std::clamp(decision.proposal, bounds.min, bounds.max);
  }
  for (std::size_t i = 0; i < decision.metrics.size(); ++i) {
    const recommender::MetricOutcome& outcome = decision.metrics[i];
    std::optional<Level>& level = opinion.levels.emplace_back();
    if (!outcome) continue;
    opinion.unsure |= outcome->basis == recommender::MetricProposal::Basis::kUnsurePods;
    level = Level{0, outcome->ratio, {outcome->value, outcome->utilization}};
    if (input.spec.metrics[i].is_per_pod()) {
      level->amount = static_cast<double>(outcome->value);
      continue;
    }
    for (const Sample& sample : input.readings[i].series)
      level->amount += static_cast<double>(sample.value);
  }
  if (!DecideAlike(input.spec, other.spec)) opinion.rules.push_back(kOwnSpecRule);
  for (const recommender::Departure departure : decision.departures.List())
    opinion.rules.push_back(NameOf(departure));
  if (decision.verdict == Verdict::kMetricsFailed || decision.verdict == Verdict::kPodsUnknown)
    opinion.rules.push_back(kMetricFailedRule);
  return opinion;
}

void Shadow::OnReconcile(const Reconciler& reconciler, const ReconcileReport& report) {
  const CachedAutoscaler* other = OtherDriverOf(reconciler);
  if (other == nullptr || report.decision == nullptr) return Forget(&reconciler.object());
  const Instant now = report.input->now.instant;
  Watched& watched = Watch(reconciler, now);
  const std::optional<Opinion> before =
      std::exchange(watched.latest, OpinionOf(reconciler, report, *other->object, watched.since));
  const Opinion& opinion = *watched.latest;
  const auto wish = [](const Opinion& each) {
    return std::tuple(each.generation, each.current, each.replicas <=> each.current);
  };
  if (!before || wish(*before) != wish(opinion)) watched.wanting_since = now;
  if (before && !watched.suspect && before->current != opinion.current &&
      !Reaches(before->eventual, before->current, opinion.current)) {
    watched.suspect = {*before, opinion.current, now};
  }
  if (watched.suspect) JudgeStep(reconciler, watched, *other, report);

  if (opinion.replicas == opinion.current) {
    if (now >= watched.open_until) watched.open_rule = {};
  } else if (now - watched.wanting_since >= patience_) {
    Report(reconciler, watched, opinion,
           fmt::format("{} stays at {}", other->Title(), opinion.current));
  }
  watched.differs(watched.open_rule.empty() ? 0 : 1);
}

// Whether the other may have stepped on something that we saw only afterwards.
bool Shadow::LagExplains(const SuspectStep& step, const Opinion& after,
                         const ReconcileReport& report) {
  if (after.generation != step.before.generation) return true;
  const recommender::Decision& decision = *report.decision;
  const bool asks_for_it_now = decision.verdict == recommender::Decision::Verdict::kComputed &&
                               decision.metrics[decision.deciding_metric]->basis ==
                                   recommender::MetricProposal::Basis::kProportional &&
                               Reaches(decision.proposal, step.before.current, step.to);
  // Pods may have become ready in between.
  if (!step.before.held_by_rule && (step.before.unsure || asks_for_it_now)) return true;
  const bool rising = step.to > step.before.current;
  for (std::size_t i = 0; i < after.levels.size(); ++i) {
    if (!after.levels[i]) continue;
    if (i >= step.before.levels.size() || !step.before.levels[i]) return true;
    const Level& old = *step.before.levels[i];
    const double amount = after.levels[i]->amount;
    if (rising ? amount <= old.amount : amount >= old.amount) continue;
    if (old.amount == 0) return true;
    const double ratio = old.ratio * amount / old.amount;
    if (!report.input->rules.WithinTolerance(ratio) && (ratio > 1) == rising) return true;
  }
  return false;
}

void Shadow::JudgeStep(const Reconciler& reconciler, Watched& watched,
                       const CachedAutoscaler& other, const ReconcileReport& report) {
  SuspectStep& step = *watched.suspect;
  if (LagExplains(step, *watched.latest, report)) return watched.suspect.reset();
  const AutoscalerStatus& status = other.object->status;
  if (!step.by_the_other && status.last_scale_time != step.before.other_scaled_at &&
      status.desired_replicas == step.to) {
    step.by_the_other = true;
    step.on_our_readings = std::ranges::equal(status.metrics, step.before.levels,
                                              [](const auto& theirs, const auto& ours) {
                                                return theirs && ours && *theirs == ours->shown;
                                              });
  }
  const Instant now = report.input->now.instant;
  if (now - step.seen_at < patience_ / 2) return;
  // With no rule to blame, a reading that only the other saw is the likeliest cause.
  if (step.by_the_other && (!step.before.rules.empty() || step.on_our_readings)) {
    Report(reconciler, watched, step.before,
           fmt::format("{} went from {} to {}", other.Title(), step.before.current, step.to));
    watched.open_until = now + patience_;
  }
  watched.suspect.reset();
}

void Shadow::Report(const Reconciler& reconciler, Watched& watched, const Opinion& opinion,
                    std::string_view what) {
  const std::vector<std::string_view> rules =
      opinion.rules.empty() ? std::vector{kUnexplainedRule} : opinion.rules;
  if (std::ranges::find(rules, watched.open_rule) != rules.end()) return;
  watched.open_rule = rules.front();
  CountDifferences(context_.telemetry, rules.front(), 1);
  LOG(INFO) << fmt::format("shadow: {}/{}: {}, where ballast would {} {}; rule: {}",
                           reconciler.ns(), reconciler.object().name, what,
                           opinion.replicas == opinion.current ? "stay at" : "go to",
                           opinion.replicas, fmt::join(rules, ", "));
}

}  // namespace ballast::controller
