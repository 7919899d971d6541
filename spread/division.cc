#include "spread/division.h"

#include <algorithm>
#include <numeric>

#include "api/arithmetic.h"

namespace ballast::spread {
namespace {

class Divider {
 public:
  Divider(int replicas, std::span<const Recipient> recipients)
      : replicas_(replicas), recipients_(recipients), parts_(recipients.size()) {
    for (std::size_t index = 0; index < recipients.size(); ++index) {
      groups_.resize(std::max(groups_.size(), recipients[index].group + 1));
      groups_[recipients[index].group].push_back(index);
    }
  }

  std::vector<int> Divide(Division division) && {
    switch (division) {
      case Division::kEven:
        FillEvenly(/*overflow=*/false);
        break;
      case Division::kStaticWeight:
        FillByWeight();
        break;
      case Division::kDynamicWeight:
        AdjustCurrent(/*aggregate=*/false);
        FillEmptyGroups();
        break;
      case Division::kAggregated:
        AdjustCurrent(/*aggregate=*/true);
        break;
      case Division::kDuplicated:
        parts_.assign(parts_.size(), replicas_);
        return std::move(parts_);
    }
    if (Missing() > 0) FillEvenly(/*overflow=*/true);
    return std::move(parts_);
  }

 private:
  [[nodiscard]] std::int64_t Missing() const {
    return replicas_ - std::accumulate(parts_.begin(), parts_.end(), std::int64_t{0});
  }

  [[nodiscard]] std::int64_t PartOfGroup(std::size_t group) const {
    std::int64_t sum = 0;
    for (const std::size_t index : groups_[group]) sum += parts_[index];
    return sum;
  }

  [[nodiscard]] int RoomOf(std::size_t index) const {
    return std::max(recipients_[index].available - parts_[index], 0);
  }

  // Equal weights make Webster's method fill the lowest first.
  void FillEvenly(bool overflow) {
    std::vector<std::vector<Allocation>> members(groups_.size());
    std::vector<Allocation> groups(groups_.size(), Allocation{.limit = 0});
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const Recipient& recipient = recipients_[index];
      const int limit = overflow && recipient.reachable
                            ? kUnlimited
                            : std::max(recipient.available, parts_[index]);
      members[recipient.group].push_back({1, parts_[index], limit, recipient.held});
      Allocation& group = groups[recipient.group];
      group.replicas += parts_[index];
      group.limit = Saturate<int>(Int128{group.limit} + limit);
      group.held = Saturate<int>(Int128{group.held} + recipient.held);
    }
    Apportion(static_cast<int>(Missing()), groups);
    for (std::size_t group = 0; group < groups.size(); ++group) {
      Apportion(static_cast<int>(groups[group].replicas - PartOfGroup(group)), members[group]);
      for (std::size_t at = 0; at < members[group].size(); ++at) {
        parts_[groups_[group][at]] = members[group][at].replicas;
      }
    }
  }

  // Static weights are explicit, so only an impaired or unreachable member is limited.
  void FillByWeight() {
    std::vector<Allocation> allocations;
    allocations.reserve(parts_.size());
    for (const Recipient& each : recipients_) {
      allocations.push_back({each.weight, 0,
                             each.impaired || !each.reachable ? each.available : kUnlimited,
                             each.held});
    }
    const auto rank = [&](std::size_t index) {
      const Allocation& allocation = allocations[index];
      return std::tuple(allocation.limit > 0 ? -allocation.weight : 0, allocation.held == 0, index);
    };
    std::vector<std::size_t> firsts;
    for (const auto& group : groups_) {
      if (group.empty()) continue;
      const std::size_t first = std::ranges::min(group, {}, rank);
      if (std::get<0>(rank(first)) < 0) firsts.push_back(first);
    }
    std::ranges::sort(firsts, {}, rank);
    firsts.resize(std::min<std::size_t>(firsts.size(), replicas_));
    for (const std::size_t index : firsts) allocations[index].replicas = 1;
    Apportion(replicas_ - static_cast<int>(firsts.size()), allocations);
    std::ranges::transform(allocations, parts_.begin(), &Allocation::replicas);
  }

  // Divides only an increase, by room; a decrease keeps the proportions.
  void AdjustCurrent(bool aggregate) {
    std::ranges::transform(recipients_, parts_.begin(), [](const Recipient& each) {
      return std::min(each.held, each.available);
    });
    const bool growing = Missing() >= 0;
    const int replicas = growing ? static_cast<int>(Missing()) : replicas_;
    std::vector<Allocation> allocations;
    allocations.reserve(parts_.size());
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const int weight = growing ? RoomOf(index) : parts_[index];
      allocations.push_back({.weight = weight, .limit = weight});
    }
    if (aggregate) KeepFewest(replicas, allocations);
    Apportion(replicas, allocations);
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      parts_[index] = (growing ? parts_[index] : 0) + allocations[index].replicas;
    }
    // Pods that fit nowhere wait where they are, where a node may already be coming for them.
    std::int64_t missing = Missing();
    for (std::size_t index = 0; index < parts_.size() && missing > 0; ++index) {
      if (!recipients_[index].reachable) continue;
      const auto kept =
          std::clamp<std::int64_t>(recipients_[index].held - parts_[index], 0, missing);
      parts_[index] += static_cast<int>(kept);
      missing -= kept;
    }
  }

  void KeepFewest(std::int64_t replicas, std::vector<Allocation>& allocations) const {
    std::vector<std::size_t> order(allocations.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) {
      return std::tuple(parts_[index] == 0, -allocations[index].weight, index);
    });
    for (const std::size_t index : order) {
      if (replicas <= 0) allocations[index].weight = 0;
      replicas -= allocations[index].weight;
    }
  }

  // Takes from whoever has just gained most, so that as a rule no running pod is moved for this.
  void FillEmptyGroups() {
    std::vector<std::int64_t> sums(groups_.size());
    for (std::size_t group = 0; group < sums.size(); ++group) sums[group] = PartOfGroup(group);
    std::vector<std::size_t> all(parts_.size());
    std::iota(all.begin(), all.end(), 0);
    const auto need = [&](std::size_t index) {
      const Recipient& each = recipients_[index];
      return std::tuple(sums[each.group] == 0 && RoomOf(index) > 0, each.held, RoomOf(index));
    };
    const auto surplus = [&](std::size_t index) {
      const Recipient& each = recipients_[index];
      return std::tuple(sums[each.group] > 1 && parts_[index] > 0, parts_[index] > each.held,
                        parts_[index]);
    };
    while (!all.empty()) {
      const std::size_t receiver = std::ranges::max(all, {}, need);
      const std::size_t donor = std::ranges::max(all, {}, surplus);
      if (!std::get<0>(need(receiver)) || !std::get<0>(surplus(donor))) return;
      --parts_[donor];
      --sums[recipients_[donor].group];
      ++parts_[receiver];
      ++sums[recipients_[receiver].group];
    }
  }

  int replicas_;
  std::span<const Recipient> recipients_;
  std::vector<std::vector<std::size_t>> groups_;
  std::vector<int> parts_;
};

}  // namespace

std::vector<int> Divide(Division division, int replicas, std::span<const Recipient> recipients) {
  return Divider(replicas, recipients).Divide(division);
}

}  // namespace ballast::spread
