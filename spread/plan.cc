#include "spread/plan.h"

#include <algorithm>

#include "api/arithmetic.h"
#include "spread/division.h"
#include "spread/group_selection.h"

namespace ballast::spread {
namespace {

using Tenure = SpreadMemory::Tenure;

// Over any group score, so that only a lack of room unseats a group, and never its score.
constexpr std::int64_t kPointsForTenure = std::int64_t{1} << 43;

struct Participant {
  const SpreadMember* spec;
  const MemberState* state;
  SpreadMemory::Member* memory;
  SpreadPlan::Member* plan;
  Recipient recipient;

  [[nodiscard]] bool lost() const { return !recipient.reachable && recipient.impaired; }
};

struct Contender {
  std::vector<Participant*> members;
  Tenure tenure = Tenure::kNone;
  Offer offer;
  bool usable = false;
  bool impaired = false;
};

// Works out how many replicas a member can be given, and whether trouble is the reason.
void JudgeHealth(Participant& member, const SpreadOptions& options, Instant now) {
  const MemberState& state = *member.state;
  SpreadMemory::Member& memory = *member.memory;
  const bool troubled = !state.reachable || state.stuck > 0;
  memory.troubled_since =
      troubled ? std::optional(memory.troubled_since.value_or(now)) : std::nullopt;
  const bool lasting = troubled && now - *memory.troubled_since >= options.patience;
  Recipient& recipient = member.recipient;
  recipient.reachable = state.reachable;
  if (!state.reachable) {
    recipient.impaired = lasting;
    recipient.available = lasting ? 0 : std::min(state.replicas, memory.share);
    return;
  }
  const int running = std::max(state.replicas - state.stuck, 0);
  if (lasting) {
    memory.limited_until = now + options.retry_after;
    memory.limit = running;
  }
  // Stuck pods outrank our count of room: something that we cannot see keeps them out.
  recipient.impaired = memory.limited_until && now < *memory.limited_until;
  recipient.available =
      recipient.impaired ? std::max(memory.limit, state.ready)
                         : Saturate<int>(Int128{state.replicas} + state.room.value_or(kUnlimited));
}

// Under the divisions that build on what is held, a share comes back only if it is handed back.
void ReturnDisplaced(std::span<Participant* const> members) {
  auto host = members.begin();
  for (Participant* member : members) {
    int& displaced = member->memory->displaced;
    Recipient& home = member->recipient;
    while (displaced > 0 && !home.impaired && home.held < home.available && host != members.end()) {
      int& sheltered = (*host)->memory->sheltered;
      int& hosted = (*host)->recipient.held;
      if (sheltered == 0 || hosted == 0) {
        ++host;
        continue;
      }
      const int count = std::min({displaced, home.available - home.held, sheltered, hosted});
      displaced -= count;
      sheltered -= count;
      hosted -= count;
      home.held += count;
    }
  }
}

class SpreadPlanner {
 public:
  SpreadPlanner(const SpreadSpec& spec, std::string_view uid, std::span<const MemberState> states,
                const SpreadMemory& memory)
      : spec_(spec) {
    plan_.members.resize(states.size());
    const bool weighted =
        spec.division == Division::kStaticWeight &&
        std::ranges::any_of(spec.members, [](const auto& member) { return member.weight > 0; });
    for (std::size_t index = 0; index < states.size(); ++index) {
      const SpreadMember& member = spec.members[index];
      const auto known = memory.members.find(member.name);
      SpreadMemory::Member& kept = plan_.memory.members[member.name];
      kept = known == memory.members.end() ? SpreadMemory::Member{states[index].replicas}
                                           : known->second;
      members_.push_back({&member,
                          &states[index],
                          &kept,
                          &plan_.members[index],
                          {.weight = weighted ? member.weight : 1, .held = kept.share}});
    }
    std::ranges::sort(members_, {},
                      [](const Participant& each) { return std::string_view(each.spec->name); });
    if (ReversesTies(uid)) std::ranges::reverse(members_);
    FormGroups(memory);
  }

  SpreadPlan Run(const SpreadOptions& options, Instant now) && {
    for (Participant& member : members_) JudgeHealth(member, options, now);
    const int most =
        std::min(spec_.max_groups.value_or(kUnlimited), static_cast<int>(groups_.size()));
    const int least = spec_.min_groups.value_or(most);
    for (std::size_t group = 0; group < groups_.size(); ++group) ScoreGroup(group, least);
    Select(least, most);
    DivideShares();
    StepTowardShares();
    return std::move(plan_);
  }

 private:
  void FormGroups(const SpreadMemory& memory) {
    std::map<std::string_view, std::size_t> numbers;
    for (Participant& member : members_) {
      const auto [entry, added] = numbers.try_emplace(member.spec->group, groups_.size());
      if (added) {
        groups_.emplace_back();
        plan_.groups.push_back({member.spec->group});
      }
      member.recipient.group = entry->second;
      Contender& group = groups_[entry->second];
      group.members.push_back(&member);
      if (const auto known = memory.groups.find(member.spec->group); known != memory.groups.end()) {
        group.tenure = known->second;
      } else if (member.state->replicas > 0) {
        group.tenure = Tenure::kSelected;
      }
    }
  }

  void ScoreGroup(std::size_t index, int least) {
    Contender& group = groups_[index];
    SpreadPlan::Group& report = plan_.groups[index];
    std::vector<Offer> offers;
    for (const Participant* member : group.members) {
      group.impaired = group.impaired || member->recipient.impaired;
      if (member->lost() || member->recipient.weight == 0) continue;
      offers.push_back({member->state->score, member->recipient.available});
      group.offer.available += member->recipient.available;
    }
    std::ranges::sort(offers, std::greater{},
                      [](Offer each) { return std::pair(each.score, each.available); });
    report.score = spec_.division == Division::kDuplicated
                       ? DuplicatedGroupScore(offers, spec_.replicas)
                       : DividedGroupScore(offers, spec_.replicas, least);
    group.usable = !offers.empty();
    const bool failed = group.impaired && group.offer.available == 0;
    group.offer.score =
        failed ? -1 : report.score + kPointsForTenure * static_cast<int>(group.tenure);
  }

  void Select(int least, int most) {
    std::vector<std::size_t> usable;
    std::vector<Offer> offers;
    int incumbents = 0;
    bool standing_in = false;
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const Contender& group = groups_[index];
      if (group.tenure == Tenure::kSelected) {
        ++incumbents;
        standing_in = standing_in || group.impaired;
      }
      if (!group.usable) continue;
      usable.push_back(index);
      offers.push_back(group.offer);
    }
    plan_.too_few_groups = spec_.min_groups && std::ssize(usable) < least;
    // A group is not dropped merely because fewer would now do: that would move its replicas.
    const int needed = spec_.division == Division::kDuplicated ? 0 : spec_.replicas;
    for (const std::size_t chosen :
         SelectGroups(offers, std::max(least, incumbents), most, needed)) {
      plan_.groups[usable[chosen]].selected = true;
    }
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const bool selected = plan_.groups[index].selected;
      Tenure tenure = selected ? Tenure::kSelected : Tenure::kNone;
      if (standing_in && groups_[index].tenure == Tenure::kSelected) {
        tenure = Tenure::kSelected;
      } else if (standing_in && selected) {
        tenure = Tenure::kStandIn;
      }
      plan_.memory.groups[plan_.groups[index].name] = tenure;
    }
  }

  void DivideShares() {
    std::vector<Participant*> chosen;
    for (Participant& member : members_) {
      const bool selected = plan_.groups[member.recipient.group].selected;
      if (selected && !member.lost() && member.recipient.weight > 0) chosen.push_back(&member);
    }
    const bool cumulative =
        spec_.division == Division::kDynamicWeight || spec_.division == Division::kAggregated;
    if (cumulative) ReturnDisplaced(chosen);
    std::vector<Recipient> recipients(chosen.size());
    std::ranges::transform(chosen, recipients.begin(), &Participant::recipient);
    const std::vector<int> shares = Divide(spec_.division, spec_.replicas, recipients);
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      chosen[index]->plan->share = shares[index];
      plan_.groups[recipients[index].group].share += shares[index];
      plan_.unplaced += std::max(shares[index] - recipients[index].available, 0);
    }
    if (cumulative) NoteDisplaced();
  }

  void NoteDisplaced() {
    std::int64_t fled = 0;
    for (Participant& member : members_) {
      const int loss = member.recipient.held - member.plan->share;
      if (!member.recipient.impaired || loss <= 0) continue;
      member.memory->displaced = Saturate<int>(Int128{member.memory->displaced} + loss);
      fled += loss;
    }
    for (Participant& member : members_) {
      const auto taken =
          std::clamp<std::int64_t>(member.plan->share - member.recipient.held, 0, fled);
      member.memory->sheltered =
          Saturate<int>(std::min<Int128>(member.memory->sheltered + taken, member.plan->share));
      fled -= taken;
    }
  }

  // Receivers grow at once. Givers keep as many replicas as the receivers have yet to prove.
  void StepTowardShares() {
    std::int64_t awaited = 0;
    bool anywhere = false;
    for (Participant& member : members_) {
      const MemberState& state = *member.state;
      SpreadMemory::Member& memory = *member.memory;
      memory.share = member.plan->share;
      memory.proven =
          state.reachable ? std::min(std::max(memory.proven, state.ready), memory.share) : 0;
      if (!state.reachable || state.replicas <= memory.share)
        awaited += memory.share - memory.proven;
      anywhere = anywhere || memory.share > 0;
      member.plan->impaired = member.recipient.impaired;
      member.plan->replicas = state.reachable ? memory.share : state.replicas;
    }
    if (!anywhere) plan_.unplaced = awaited = spec_.replicas;
    // Pods that serve are kept before pods that do not.
    for (const bool serving : {true, false}) {
      for (Participant& member : members_) {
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
  std::vector<Participant> members_;  // In the order in which they win ties.
  std::vector<Contender> groups_;
  SpreadPlan plan_;
};

}  // namespace

SpreadPlan PlanSpread(const SpreadSpec& spec, std::string_view uid,
                      std::span<const MemberState> states, const SpreadMemory& memory,
                      const SpreadOptions& options, Instant now) {
  return SpreadPlanner(spec, uid, states, memory).Run(options, now);
}

}  // namespace ballast::spread
