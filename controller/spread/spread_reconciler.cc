#include "controller/spread/spread_reconciler.h"

#include <fmt/format.h>
#include <glog/logging.h>

#include <nlohmann/json.hpp>

namespace ballast::controller {

using spread::MemberState;
using spread::SpreadPlan;

SpreadReconciler::SpreadReconciler(SpreadContext& context, std::string_view ns,
                                   const kube::SpreadObject& object, std::function<void()> enqueue)
    : context_(context),
      ns_(ns),
      object_(object),
      enqueue_(std::move(enqueue)),
      patcher_(context.cluster.client(), kube::kSpreads, ns, object.name) {}

std::string SpreadReconciler::ClaimOf(const SpreadMember& member) const {
  return TargetKey(ns_, member.target) + '@' + member.cluster;
}

void SpreadReconciler::OnSpecChanged() {
  claims_.clear();
  // The old seats go last, so that the caches which both need stay as they are.
  std::vector<std::unique_ptr<MemberReconciler>> old = std::exchange(members_, {});
  if (!object_.problem.empty()) return;
  std::map<std::string_view, std::unique_ptr<MemberReconciler>*> by_name;
  for (auto& member_reconciler : old)
    by_name[member_reconciler->member().name] = &member_reconciler;
  for (const SpreadMember& member : object_.spec.members) {
    auto* const* known = kube::FindIn(by_name, member.name);
    if (known != nullptr && (**known)->member() == member) {
      members_.push_back(std::move(**known));
    } else {
      Recall(*members_.emplace_back(
          std::make_unique<MemberReconciler>(context_.cluster, ns_, member, enqueue_)));
    }
    const auto claim = context_.claims.emplace(ClaimOf(member), &object_);
    claims_.push_back(OnUnsubscribe([this, claim] { context_.claims.erase(claim); }));
  }
}

void SpreadReconciler::Recall(MemberReconciler& member_reconciler) const {
  if (const int* count = kube::FindIn(object_.last_counts, member_reconciler.member().name))
    member_reconciler.Recall(*count);
}

void SpreadReconciler::Reset() {
  memory_ = {};
  for (const auto& member_reconciler : members_) Recall(*member_reconciler);
}

bool SpreadReconciler::writing() const {
  return std::ranges::any_of(
      members_, [](const auto& member_reconciler) { return member_reconciler->writing(); });
}

bool SpreadReconciler::GetMembers() {
  bool complete = true;
  std::map<std::string, std::string_view> members_by_uid;
  for (const auto& member_reconciler : members_) {
    member_reconciler->Get(context_.autoscalers);
    complete &= !member_reconciler->view().loading();
    if (member_reconciler->view().scale == nullptr) continue;
    // Two contexts may name one cluster.
    const auto [first, is_new] = members_by_uid.try_emplace(member_reconciler->view().scale->uid,
                                                            member_reconciler->member().name);
    if (!is_new)
      member_reconciler->Bar("MemberClaimed",
                             fmt::format("it is the same object as member {}", first->second));
    for (auto [each, end] = context_.claims.equal_range(ClaimOf(member_reconciler->member()));
         each != end; ++each) {
      const kube::SpreadObject& other = *each->second;
      if (std::tie(other.created, other.name) < std::tie(object_.created, object_.name))
        member_reconciler->Bar("MemberClaimed", "its target is a member of Spread " + other.name);
    }
  }
  return complete;
}

void SpreadReconciler::Reconcile(CapacityEstimator& estimator) {
  if (!object_.problem.empty()) {
    Conditions conditions = object_.stored.conditions;
    SetCondition(conditions, "MembersReachable", false, "InvalidSpec", object_.problem);
    nlohmann::json status = nlohmann::json::parse(object_.stored.json, nullptr, false);
    if (!status.is_object()) status = nlohmann::json::object();
    status["conditions"] = kube::EncodeConditions(conditions);
    return patcher_.Publish(object_.stored, status);
  }
  if (!GetMembers()) return recheck_timer_.FireAfter(std::chrono::milliseconds{200});

  std::vector<MemberState> states;
  states.reserve(members_.size());
  for (const auto& member_reconciler : members_)
    states.push_back(member_reconciler->Assess(estimator));
  SpreadPlan plan =
      PlanSpread(object_.spec, object_.stored.uid, states, memory_, context_.options, SteadyNow());
  Apply(plan);
  Report(plan, states);
  // A target's own status need not change when one of its pods becomes ready.
  if (plan.shifting) recheck_timer_.FireAfter(std::chrono::seconds{2});
  memory_ = std::move(plan.memory);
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

void SpreadReconciler::Judge(Conditions& conditions, const SpreadPlan& plan) {
  constexpr std::size_t kMaxNamed = 5;
  std::string_view reason = "AllReachable";
  std::vector<std::string> faults;
  std::vector<std::string> unmeasured;
  for (const auto& member_reconciler : members_) {
    const auto note = [&](std::vector<std::string>& list, const std::string& problem) {
      if (!problem.empty() && list.size() < kMaxNamed)
        list.push_back(fmt::format("member {}: {}", member_reconciler->member().name, problem));
    };
    const bool seen = member_reconciler->view().scale != nullptr;
    if (faults.empty() && !(seen && member_reconciler->write_error().empty()))
      reason = seen ? "FailedUpdateScale" : member_reconciler->view().reason;
    note(faults, seen ? member_reconciler->write_error() : member_reconciler->view().problem);
    if (seen) note(unmeasured, member_reconciler->unmeasured());
  }
  SetCondition(conditions, "MembersReachable", faults.empty(), reason,
               fmt::to_string(fmt::join(faults, "; ")));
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
    const kube::Scale* scale = members_[i]->view().scale;
    count(replicas, scale == nullptr ? 0 : scale->status_replicas);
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
  Judge(conditions, plan);
  patcher_.Publish(object_.stored, {{"observedGeneration", object_.stored.generation},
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
  conditions.Set(type, status, reason, message, context_.cluster.client().now().wall);
}

void SpreadReconciler::RecordEvent(kube::EventType type, std::string_view reason,
                                   const std::string& message) {
  context_.events.Record(
      {{"ballast.dev/v1alpha1", "Spread", object_.name}, ns_, object_.stored.uid}, type, reason,
      message);
}

}  // namespace ballast::controller
