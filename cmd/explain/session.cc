#include "cmd/explain/session.h"

#include <fmt/format.h>

namespace ballast::cmd {
namespace {

using kube::AutoscalerKind;

constexpr std::array kAutoscalerKinds = {AutoscalerKind::kNative, AutoscalerKind::kCustom};

// Longer than a metric's query may take to time out, with a wait in its queue.
constexpr std::chrono::seconds kSessionTimeout{30};

}  // namespace

ExplainSession::ExplainSession(std::unique_ptr<kube::Client> client, metrics::Prometheus prometheus,
                               Question question, std::function<void(Result<Findings>)> on_done)
    : client_(std::move(client)),
      prometheus_(std::move(prometheus)),
      question_(std::move(question)),
      on_done_(std::move(on_done)) {
  deadline_.FireAfter(kSessionTimeout);
  if (question_.name.empty()) {
    List("");
    return;
  }
  for (const AutoscalerKind kind : kAutoscalerKinds) {
    if (Concerns(kind)) LookUp(kind);
  }
}

void ExplainSession::LookUp(AutoscalerKind kind) {
  const kube::Resource& resource = ResourceOf(kind);
  lookups_[kind] = client_->SendForJson(
      {.resource = resource.Name(), .path = resource.Path(question_.ns, question_.name)},
      std::bind_front(&ExplainSession::OnLookedUp, this, kind));
}

void ExplainSession::OnLookedUp(AutoscalerKind kind, const kube::JsonReply& reply) {
  lookups_.erase(kind);
  if (reply) {
    targets_.push_back(kube::DecodeAutoscaler(*reply).spec.target);
  } else if (reply.error().code != kube::kNotFound) {
    lookup_failure_ = {
        fmt::format("cannot get {} {}: {}", NameOf(kind), question_.name, reply.error().message)};
  }
  if (!lookups_.empty()) return;
  if (!targets_.empty()) return FindSelector();
  Finish(lookup_failure_.value_or(
      Error{fmt::format("the namespace {} has no {} named {}", question_.ns,
                        question_.kind ? NameOf(*question_.kind) : "autoscaler", question_.name)}));
}

// The selector only saves time. Whatever keeps us from it, the pass will meet and report.
void ExplainSession::FindSelector() {
  const ObjectRef& target = targets_.front();
  // The members of a Spread have selectors of their own.
  const bool has_members = target.group() == ResourceOf(AutoscalerKind::kCustom).group;
  if (target != targets_.back() || has_members || !IsPathSegment(target.name) ||
      !(target.group().empty() || IsDnsSubdomain(target.group()))) {
    return List("");
  }
  const auto kind = discovery_.FindKind(target.group(), target.kind);
  if (!kind) return;
  if (!*kind) return List("");
  const kube::Resource& resource = (*kind)->resource;
  scale_call_ = client_->SendForJson({.resource = resource.Name() + "/scale",
                                      .path = resource.Path(question_.ns, target.name) + "/scale"},
                                     [this](const kube::JsonReply& reply) {
                                       const Result<Selector> selector =
                                           reply ? kube::DecodeScale(*reply).selector : Selector{};
                                       List(selector ? selector->ToString() : "");
                                     });
}

void ExplainSession::List(const std::string& pod_selector) {
  stage_ = Stage::kListing;
  cluster_.emplace(*client_, controller::ClusterCache::Options{.sync_period = kSessionTimeout,
                                                               .look_once = true,
                                                               .pod_selector = pod_selector});
  autoscaling_.emplace(*cluster_, telemetry_, prometheus_,
                       controller::AutoscalerController::Options{.settings = question_.settings,
                                                                 .scope = question_.ns,
                                                                 .native = true,
                                                                 .dry_run = true,
                                                                 .only_name = question_.name});
  autoscaling_->SetLeading(true);
  subscription_ = {autoscaling_->context().on_pass.Subscribe(
                       std::bind_front(&ExplainSession::OnReconcile, this)),
                   cluster_->on_availability.Subscribe([this] { advance_timer_.FireBy({}); })};
}

void ExplainSession::ChooseSubjects() {
  const auto listed = [this](AutoscalerKind kind) {
    return Concerns(kind) && autoscaling_->objects().StateOf(kind).synced;
  };
  autoscaling_->ForEach([&](const controller::Reconciler& each) {
    if (listed(each.autoscaler().kind) &&
        (question_.name.empty() || each.object().name == question_.name)) {
      subjects_.push_back(&each);
    }
  });
  for (const AutoscalerKind kind : kAutoscalerKinds) {
    if (Concerns(kind) && !listed(kind))
      findings_.warnings.push_back(autoscaling_->objects().StateOf(kind).error);
  }
  if (subjects_.empty() && !findings_.warnings.empty())
    return Finish(Error{findings_.warnings.front()});
  BeginRound(Stage::kRehearsing);
}

void ExplainSession::BeginRound(Stage stage) {
  stage_ = stage;
  awaited_ = {subjects_.begin(), subjects_.end()};
  autoscaling_->Reset();
  advance_timer_.FireBy({});
}

void ExplainSession::OnReconcile(const controller::Reconciler& reconciler,
                                 const controller::ReconcileReport& report) {
  if (awaited_.erase(&reconciler) == 0) return;
  if (awaited_.empty()) advance_timer_.FireBy({});
  if (stage_ != Stage::kExplaining) return;
  Evidence evidence{.kind = reconciler.autoscaler().kind,
                    .ns = reconciler.ns(),
                    .object = reconciler.object(),
                    .now = client_->now(),
                    .input = report.input,
                    .can_ask_prometheus = prometheus_.has_server()};
  if (report.obstacle != nullptr)
    evidence.obstacle = {std::string(report.obstacle->reason), report.obstacle->message};
  findings_.explanations.push_back(
      Explain(evidence, question_.name.empty() ? Depth::kSummary : Depth::kFull));
}

void ExplainSession::Advance() {
  if (stage_ == Stage::kLookingUp && !scale_call_) return FindSelector();
  if (stage_ == Stage::kListing && autoscaling_->started()) return ChooseSubjects();
  if (!awaited_.empty()) return;
  if (stage_ == Stage::kExplaining) return Conclude();
  if (stage_ != Stage::kRehearsing) return;
  bool loading = false;
  cluster_->ForEachWatchSet([&](const kube::WatchSet& watches) {
    watches.ForEachState([&](const kube::CacheState& state) { loading |= state.loading(); });
  });
  if (!loading) BeginRound(Stage::kExplaining);
}

void ExplainSession::OnDeadline() {
  const std::string message = "no answer came in " + FormatDuration(kSessionTimeout);
  if (stage_ < Stage::kRehearsing) return Finish(Error{message});
  if (stage_ == Stage::kRehearsing) {
    // Those that have their answers need only a moment more.
    deadline_.FireAfter(std::chrono::seconds{1});
    return BeginRound(Stage::kExplaining);
  }
  const controller::BlockedCondition silence{kScalingActive, "TimedOut", message};
  for (const controller::Reconciler* each : subjects_) OnReconcile(*each, {.obstacle = &silence});
}

void ExplainSession::Conclude() {
  std::ranges::sort(findings_.explanations, {}, [](const Explanation& each) {
    return std::tie(each.ns, each.name, each.kind);
  });
  Finish(std::move(findings_));
}

void ExplainSession::Finish(Result<Findings> findings) {
  stage_ = Stage::kDone;
  deadline_.Cancel();
  lookups_.clear();
  scale_call_.reset();
  on_done_(std::move(findings));
}

}  // namespace ballast::cmd
