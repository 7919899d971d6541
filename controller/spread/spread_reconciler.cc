#include "controller/spread/spread_reconciler.h"

#include <fmt/format.h>
#include <glog/logging.h>

#include <nlohmann/json.hpp>

#include "kube/codec/status.h"

namespace ballast::controller {

using spread::MemberState;
using spread::SpreadPlan;

SpreadReconciler::SpreadReconciler(SpreadContext& context, std::string_view ns,
                                   const kube::SpreadObject& object, std::function<void()> enqueue)
    : context_(context),
      ns_(ns),
      object_(object),
      enqueue_(std::move(enqueue)),
      status_(context.statuses, kube::kSpreads, ns, object.name) {}

void SpreadReconciler::OnSpecChanged() {
  // The old members go last, so that the caches which both need stay as they are.
  std::vector<std::unique_ptr<MemberReconciler>> old = std::exchange(members_, {});
  if (!object_.problem.empty()) return;
  std::map<std::string_view, std::unique_ptr<MemberReconciler>*> by_name;
  for (auto& each : old) by_name[each->member().name] = &each;
  for (const SpreadMember& member : object_.spec.members) {
    auto* const* known = FindIn(by_name, member.name);
    members_.push_back(known != nullptr && (**known)->member() == member
                           ? std::move(**known)
                           : std::make_unique<MemberReconciler>(context_.clusters, ns_, object_,
                                                                member, enqueue_));
  }
}

void SpreadReconciler::Reset() {
  history_ = {};
  for (const auto& each : members_) each->RestoreCount();
}

bool SpreadReconciler::writing() const {
  return std::ranges::any_of(members_, &MemberReconciler::writing);
}

bool SpreadReconciler::RefreshMembers() {
  bool complete = true;
  std::map<std::string, std::string_view> names_by_uid;
  for (const auto& each : members_) {
    each->Refresh();
    complete &= !each->scale().pending();
    if (!each->scale()) continue;
    // Two contexts may name one cluster.
    const auto [first, is_new] =
        names_by_uid.try_emplace((*each->scale())->uid, each->member().name);
    if (!is_new) each->Exclude(fmt::format("it is the same object as member {}", first->second));
  }
  return complete;
}

bool SpreadReconciler::Reconcile(CapacityEstimator& estimator) {
  if (!object_.problem.empty()) {
    ReportInvalid();
    return true;
  }
  if (!RefreshMembers()) {
    recheck_timer_.FireAfter(std::chrono::milliseconds{200});
    return false;
  }
  std::vector<MemberState> states;
  states.reserve(members_.size());
  for (const auto& each : members_) states.push_back(each->Assess(estimator));
  SpreadPlan plan = PlanSpread(object_.spec, object_.stored.uid, states, history_, context_.options,
                               recheck_timer_.loop().now());
  Apply(plan);
  Report(plan, states);
  // A target's own status need not change when one of its pods becomes ready.
  if (plan.shifting) recheck_timer_.FireAfter(std::chrono::seconds{2});
  history_ = std::move(plan.history);
  return true;
}

void SpreadReconciler::ReportInvalid() {
  Conditions conditions = object_.stored.conditions;
  SetCondition(conditions, "MembersReachable", false, "InvalidSpec", object_.problem);
  nlohmann::json status = nlohmann::json::parse(object_.stored.json, nullptr, false);
  if (!status.is_object()) status = nlohmann::json::object();
  status["conditions"] = kube::EncodeConditions(conditions);
  status_.Set(object_.stored, status);
}

void SpreadReconciler::Apply(const SpreadPlan& plan) {
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const int replicas = plan.members[i].replicas;
    members_[i]->Resize(replicas, [this, &member = members_[i]->member(), replicas](int before) {
      const std::string change =
          fmt::format("member {} from {} to {}", member.name, before, replicas);
      LOG(INFO) << "Spread " << ns_ << '/' << object_.name << " scaled " << change;
      RecordEvent(kube::EventType::kNormal, "MemberScaled", "scaled " + change);
    });
  }
}

void SpreadReconciler::SetConditions(Conditions& conditions, const SpreadPlan& plan) {
  constexpr std::size_t kMaxNamed = 5;
  std::string_view reason = "AllReachable";
  std::vector<std::string> failures;
  std::vector<std::string> unmeasured;
  for (const auto& each : members_) {
    const auto note = [&](std::vector<std::string>& list, const std::string& problem) {
      if (!problem.empty() && list.size() < kMaxNamed)
        list.push_back(fmt::format("member {}: {}", each->member().name, problem));
    };
    const bool seen = static_cast<bool>(each->scale());
    if (failures.empty() && !(seen && each->write_error().empty()))
      reason = seen ? "FailedUpdateScale" : each->scale().error().reason;
    note(failures, seen ? each->write_error() : each->scale().error().message);
    if (seen) note(unmeasured, each->unmeasured());
  }
  SetCondition(conditions, "MembersReachable", failures.empty(), reason,
               fmt::to_string(fmt::join(failures, "; ")));
  SetCondition(conditions, "RoomKnown", unmeasured.empty(),
               unmeasured.empty() ? "Measured" : "Unmeasured",
               fmt::to_string(fmt::join(unmeasured, "; ")));
  if (plan.unplaced > 0) {
    SetCondition(conditions, "Placed", false, "InsufficientRoom",
                 fmt::format("{} of the replicas fit nowhere", plan.unplaced));
  } else if (plan.too_few_groups) {
    SetCondition(conditions, "Placed", false, "TooFewGroups",
                 "fewer groups than minGroups are usable");
  } else {
    SetCondition(conditions, "Placed", true, plan.shifting ? "Shifting" : "AllFit",
                 plan.shifting ? "a member keeps replicas until those of another are ready" : "");
  }
}

void SpreadReconciler::Report(const SpreadPlan& plan, std::span<const MemberState> states) {
  nlohmann::json members = nlohmann::json::array();
  std::map<std::string_view, std::int64_t> room;
  std::int64_t replicas = 0;
  std::int64_t ready = 0;
  const auto count = [&](std::int64_t& total, int part) {
    total = object_.spec.division == Division::kDuplicated ? std::max<std::int64_t>(total, part)
                                                           : total + part;
  };
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const SpreadMember& member = members_[i]->member();
    const MemberScale& scale = members_[i]->scale();
    count(replicas, scale ? (*scale)->status_replicas : 0);
    count(ready, states[i].ready);
    room[member.group] += std::max(states[i].room.value_or(0), 0);
    members.push_back({{"name", member.name},
                       {"share", plan.members[i].share},
                       {"replicas", states[i].replicas},
                       {"ready", states[i].ready},
                       {"reachable", states[i].reachable}});
  }
  std::vector<SpreadPlan::Group> by_name = plan.groups;
  std::ranges::sort(by_name, {}, &SpreadPlan::Group::name);
  nlohmann::json groups = nlohmann::json::array();
  std::vector<std::string> summary;
  for (const SpreadPlan::Group& group : by_name) {
    groups.push_back({{"name", group.name},
                      {"score", group.score},
                      {"room", room[group.name]},
                      {"share", group.share},
                      {"selected", group.selected}});
    summary.push_back(fmt::format("{}={} (score {}, room {})", group.name, group.share, group.score,
                                  room[group.name]));
  }
  Conditions conditions = object_.stored.conditions;
  SetConditions(conditions, plan);
  status_.Set(object_.stored, {{"observedGeneration", object_.stored.generation},
                               {"replicas", Saturate<int>(replicas)},
                               {"readyReplicas", Saturate<int>(ready)},
                               {"selector", object_.spec.selector.ToString()},
                               {"summary", fmt::to_string(fmt::join(summary, ", "))},
                               {"groups", groups},
                               {"members", members},
                               {"conditions", kube::EncodeConditions(conditions)}});
}

void SpreadReconciler::SetCondition(Conditions& conditions, std::string_view type, bool status,
                                    std::string_view reason, const std::string& message) {
  if (!status && !conditions.HasReason(type, reason))
    RecordEvent(kube::EventType::kWarning, reason, message);
  conditions.Set(type, status, reason, message, context_.clusters.local().client().now().wall);
}

void SpreadReconciler::RecordEvent(kube::EventType type, std::string_view reason,
                                   const std::string& message) {
  context_.events.Record(
      {{"ballast.dev/v1alpha1", "Spread", object_.name}, ns_, object_.stored.uid}, type, reason,
      message);
}

}  // namespace ballast::controller
