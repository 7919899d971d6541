#include "spread/plan.h"

#include <algorithm>

#include "api/arithmetic.h"
#include "spread/division.h"
#include "spread/group_selection.h"

namespace ballast::spread {
namespace {

using Selection = SpreadHistory::Selection;

// Over any group score, so that a selected group is dropped only for lack of room, never for its
// score.
constexpr std::int64_t kPointsForSelection = std::int64_t{1} << 43;

struct MemberInfo {
  const SpreadMember* spec;
  const MemberState* state;
  SpreadHistory::Member* history;
  SpreadPlan::Member* plan;
  Recipient recipient;

  [[nodiscard]] bool lost() const { return !recipient.reachable && recipient.impaired; }
};

struct GroupInfo {
  std::vector<MemberInfo*> members;
  Selection selection = Selection::kNone;
  Candidate candidate;
  bool usable = false;
  bool impaired = false;
};

// Works out how many replicas a member can be given, and whether it is impaired.
void AssessHealth(MemberInfo& member, const SpreadOptions& options, Instant now) {
  const MemberState& state = *member.state;
  SpreadHistory::Member& history = *member.history;
  const bool unhealthy = !state.reachable || state.stuck > 0;
  history.unhealthy_since =
      unhealthy ? std::optional(history.unhealthy_since.value_or(now)) : std::nullopt;
  const bool lasting = unhealthy && now - *history.unhealthy_since >= options.patience;
  Recipient& recipient = member.recipient;
  recipient.reachable = state.reachable;
  if (!state.reachable) {
    recipient.impaired = lasting;
    recipient.available = lasting ? 0 : std::min(state.replicas, history.share);
    return;
  }
  const int running = std::max(state.replicas - state.stuck, 0);
  if (lasting) {
    history.limited_until = now + options.retry_after;
    history.limit = running;
  }
  // Stuck pods override the estimate of room: some constraint that is not modelled blocks them.
  recipient.impaired = history.limited_until && now < *history.limited_until;
  recipient.available =
      recipient.impaired ? std::max(history.limit, state.ready)
                         : Saturate<int>(Int128{state.replicas} + state.room.value_or(kUnlimited));
}

// DynamicWeight and Aggregated start from the current shares, so a member that recovers gets its
// displaced replicas back only through this function.
void ReturnDisplaced(std::span<MemberInfo* const> members) {
  auto host = members.begin();
  for (MemberInfo* member : members) {
    int& displaced = member->history->displaced;
    Recipient& recipient = member->recipient;
    while (displaced > 0 && !recipient.impaired && recipient.held < recipient.available &&
           host != members.end()) {
      int& absorbed = (*host)->history->absorbed;
      int& host_held = (*host)->recipient.held;
      if (absorbed == 0 || host_held == 0) {
        ++host;
        continue;
      }
      const int count =
          std::min({displaced, recipient.available - recipient.held, absorbed, host_held});
      displaced -= count;
      absorbed -= count;
      host_held -= count;
      recipient.held += count;
    }
  }
}

class SpreadPlanner {
 public:
  SpreadPlanner(const SpreadSpec& spec, std::string_view uid, std::span<const MemberState> states,
                const SpreadHistory& history)
      : spec_(spec) {
    plan_.members.resize(states.size());
    const bool weighted =
        spec.division == Division::kStaticWeight &&
        std::ranges::any_of(spec.members, [](const auto& member) { return member.weight > 0; });
    for (std::size_t index = 0; index < states.size(); ++index) {
      const SpreadMember& member = spec.members[index];
      const auto known = history.members.find(member.name);
      SpreadHistory::Member& kept = plan_.history.members[member.name];
      kept = known == history.members.end() ? SpreadHistory::Member{states[index].replicas}
                                            : known->second;
      members_.push_back({&member,
                          &states[index],
                          &kept,
                          &plan_.members[index],
                          {.weight = weighted ? member.weight : 1, .held = kept.share}});
    }
    std::ranges::sort(members_, {},
                      [](const MemberInfo& each) { return std::string_view(each.spec->name); });
    if (ReversesTies(uid)) std::ranges::reverse(members_);
    FormGroups(history);
  }

  SpreadPlan Run(const SpreadOptions& options, Instant now) && {
    for (MemberInfo& member : members_) AssessHealth(member, options, now);
    const int max_groups =
        std::min(spec_.max_groups.value_or(kUnlimited), static_cast<int>(groups_.size()));
    const int min_groups = spec_.min_groups.value_or(max_groups);
    for (std::size_t group = 0; group < groups_.size(); ++group) ScoreGroup(group, min_groups);
    Select(min_groups, max_groups);
    DivideShares();
    MoveTowardShares();
    return std::move(plan_);
  }

 private:
  void FormGroups(const SpreadHistory& history) {
    std::map<std::string_view, std::size_t> numbers;
    for (MemberInfo& member : members_) {
      const auto [entry, added] = numbers.try_emplace(member.spec->group, groups_.size());
      if (added) {
        groups_.emplace_back();
        plan_.groups.push_back({member.spec->group});
      }
      member.recipient.group = entry->second;
      GroupInfo& group = groups_[entry->second];
      group.members.push_back(&member);
      if (const auto known = history.groups.find(member.spec->group);
          known != history.groups.end()) {
        group.selection = known->second;
      } else if (member.state->replicas > 0) {
        group.selection = Selection::kSelected;
      }
    }
  }

  void ScoreGroup(std::size_t index, int min_groups) {
    GroupInfo& group = groups_[index];
    SpreadPlan::Group& report = plan_.groups[index];
    std::vector<Candidate> candidates;
    for (const MemberInfo* member : group.members) {
      group.impaired = group.impaired || member->recipient.impaired;
      if (member->lost() || member->recipient.weight == 0) continue;
      candidates.push_back({member->state->score, member->recipient.available});
      group.candidate.available += member->recipient.available;
    }
    std::ranges::sort(candidates, std::greater{},
                      [](Candidate each) { return std::pair(each.score, each.available); });
    report.score = spec_.division == Division::kDuplicated
                       ? DuplicatedGroupScore(candidates, spec_.replicas)
                       : DividedGroupScore(candidates, spec_.replicas, min_groups);
    group.usable = !candidates.empty();
    const bool failed = group.impaired && group.candidate.available == 0;
    group.candidate.score =
        failed ? -1 : report.score + kPointsForSelection * static_cast<int>(group.selection);
  }

  void Select(int min_groups, int max_groups) {
    std::vector<std::size_t> usable;
    std::vector<Candidate> candidates;
    int already_selected = 0;
    bool substituting = false;
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const GroupInfo& group = groups_[index];
      if (group.selection == Selection::kSelected) {
        ++already_selected;
        substituting = substituting || group.impaired;
      }
      if (!group.usable) continue;
      usable.push_back(index);
      candidates.push_back(group.candidate);
    }
    plan_.too_few_groups = spec_.min_groups && std::ssize(usable) < min_groups;
    // A group is not dropped merely because fewer would now do: that would move its replicas.
    const int needed = spec_.division == Division::kDuplicated ? 0 : spec_.replicas;
    for (const std::size_t chosen :
         SelectGroups(candidates, std::max(min_groups, already_selected), max_groups, needed)) {
      plan_.groups[usable[chosen]].selected = true;
    }
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const bool selected = plan_.groups[index].selected;
      Selection selection = selected ? Selection::kSelected : Selection::kNone;
      if (substituting && groups_[index].selection == Selection::kSelected) {
        selection = Selection::kSelected;
      } else if (substituting && selected) {
        selection = Selection::kSubstitute;
      }
      plan_.history.groups[plan_.groups[index].name] = selection;
    }
  }

  void DivideShares() {
    std::vector<MemberInfo*> chosen;
    for (MemberInfo& member : members_) {
      const bool selected = plan_.groups[member.recipient.group].selected;
      if (selected && !member.lost() && member.recipient.weight > 0) chosen.push_back(&member);
    }
    const bool cumulative =
        spec_.division == Division::kDynamicWeight || spec_.division == Division::kAggregated;
    if (cumulative) ReturnDisplaced(chosen);
    std::vector<Recipient> recipients(chosen.size());
    std::ranges::transform(chosen, recipients.begin(), &MemberInfo::recipient);
    const std::vector<int> shares = Divide(spec_.division, spec_.replicas, recipients);
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      chosen[index]->plan->share = shares[index];
      plan_.groups[recipients[index].group].share += shares[index];
      plan_.unplaced += std::max(shares[index] - recipients[index].available, 0);
    }
    if (cumulative) RecordDisplaced();
  }

  void RecordDisplaced() {
    std::int64_t moved = 0;
    for (MemberInfo& member : members_) {
      const int loss = member.recipient.held - member.plan->share;
      if (!member.recipient.impaired || loss <= 0) continue;
      member.history->displaced = Saturate<int>(Int128{member.history->displaced} + loss);
      moved += loss;
    }
    for (MemberInfo& member : members_) {
      const auto taken =
          std::clamp<std::int64_t>(member.plan->share - member.recipient.held, 0, moved);
      member.history->absorbed =
          Saturate<int>(std::min<Int128>(member.history->absorbed + taken, member.plan->share));
      moved -= taken;
    }
  }

  // Growing members scale up at once. Shrinking ones keep a replica for each that is not ready yet.
  void MoveTowardShares() {
    std::int64_t awaited = 0;
    bool anywhere = false;
    for (MemberInfo& member : members_) {
      const MemberState& state = *member.state;
      SpreadHistory::Member& history = *member.history;
      history.share = member.plan->share;
      history.seen_ready =
          state.reachable ? std::min(std::max(history.seen_ready, state.ready), history.share) : 0;
      if (!state.reachable || state.replicas <= history.share)
        awaited += history.share - history.seen_ready;
      anywhere = anywhere || history.share > 0;
      member.plan->impaired = member.recipient.impaired;
      member.plan->replicas = state.reachable ? history.share : state.replicas;
    }
    if (!anywhere) plan_.unplaced = awaited = spec_.replicas;
    // Pods that serve are kept before pods that do not.
    for (const bool serving : {true, false}) {
      for (MemberInfo& member : members_) {
        const MemberState& state = *member.state;
        const int worth_keeping = serving ? std::min(state.ready, state.replicas) : state.replicas;
        const auto kept =
            std::clamp<std::int64_t>(worth_keeping - member.plan->replicas, 0, awaited);
        member.plan->replicas += static_cast<int>(kept);
        awaited -= kept;
        plan_.shifting = plan_.shifting || kept > 0;
      }
    }
  }

  const SpreadSpec& spec_;
  std::vector<MemberInfo> members_;  // In the order in which they win ties.
  std::vector<GroupInfo> groups_;
  SpreadPlan plan_;
};

}  // namespace

SpreadPlan PlanSpread(const SpreadSpec& spec, std::string_view uid,
                      std::span<const MemberState> states, const SpreadHistory& history,
                      const SpreadOptions& options, Instant now) {
  return SpreadPlanner(spec, uid, states, history).Run(options, now);
}

}  // namespace ballast::spread
