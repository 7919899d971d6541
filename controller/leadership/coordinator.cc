#include "controller/leadership/coordinator.h"

#include <glog/logging.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace ballast::controller {
namespace {

using Change = kube::LeaderElection::Change;

// A watch that has not shown our own announcement by then is broken or backing off.
constexpr std::chrono::seconds kMaxWatchDelay{1};

}  // namespace

Coordinator::Lease::Lease(Coordinator& owner, const kube::LeaseSettings& settings, Duties can)
    : name(settings.name),
      announcement{.scope = owner.scope_, .can = can},
      election(owner.client_, settings, owner.identity_,
               [this, &owner](Change change) { owner.OnElection(*this, change); }) {
  election.Announce(EncodeAnnouncement(announcement));
}

Coordinator::Coordinator(kube::InformerRegistry& registry, const Signal<>& availability,
                         kube::LeaseSettings install, std::string scope, Duties can,
                         OnChange on_change)
    : client_(registry.client),
      install_(std::move(install)),
      scope_(std::move(scope)),
      can_(can),
      on_change_(std::move(on_change)),
      claims_(registry,
              {.resource = kube::kLeases,
               .label_selector = kube::kLeaseLabel,
               .may_be_forbidden = true},
              [this](JsonView lease) { return DecodeClaim(lease, client_.now()); }),
      relist_timer_(client_.loop(), [this] {
        if (!claims_.LatestStateOf("").health.pending()) claims_.Relist();
      }) {
  claims_.required = false;
  subscriptions_ = {claims_.Acquire(""),
                    claims_.changes().Subscribe([this](auto... /*change*/) { loop_.Enqueue(); }),
                    availability.Subscribe([this] { loop_.Enqueue(); })};
  loop_.SetActive(true);
}

const Coordinator::Lease& Coordinator::LeaseOf(Duty duty) const {
  const Lease* extra = FindIn(extra_, duty);
  return extra != nullptr ? *extra : *main_;
}

Coordinator::Lease& Coordinator::LeaseOf(Duty duty) {
  Lease* extra = FindIn(extra_, duty);
  return extra != nullptr ? *extra : *main_;
}

bool Coordinator::Does(Duty duty) const {
  return StateOf(duty).leadership.leading && LeaseOf(duty).election.IsLeader();
}

bool Coordinator::MayWrite() const {
  return std::ranges::any_of(kDuties, [this](Duty duty) { return Does(duty); }) &&
         std::ranges::all_of(
             kDuties, [this](Duty duty) { return Does(duty) == StateOf(duty).leadership.leading; });
}

void Coordinator::Reconcile() {
  const Instant began = client_.loop().now();
  const kube::CacheState& view = claims_.StateOf("");
  if (!main_ && view.health.pending()) return;
  LOG_IF(WARNING, view.forbidden && !std::exchange(warned_of_rights_, true))
      << "without the right to list and watch Leases, this process cannot see other installs";
  if (!main_) main_.emplace(*this, install_, can_);

  std::vector<const Claim*> claims;
  claims_.ForEach([&](std::string_view /*ns*/, const Claim& claim) { claims.push_back(&claim); });
  bool awaits_watch = false;
  for (const Duty duty : kDuties) {
    if (!can_.Has(duty)) continue;
    ChooseLease(duty);
    awaits_watch |= Consider(duty, claims);
  }
  awaits_watch && !view.forbidden ? relist_timer_.FireBy(began + kMaxWatchDelay)
                                  : relist_timer_.Cancel();
  // Tenants can make any number of Leases.
  const Instant ended = client_.loop().now();
  loop_.RateLimitUntil(ended + std::min<Duration>(20 * (ended - began), kMaxWatchDelay));
}

void Coordinator::ChooseLease(Duty duty) {
  const Claim* main = claims_.Find(install_.ns, install_.name);
  const bool another_leads = !main_->held && main != nullptr && !main->holder.empty() &&
                             main->holder != identity_ && client_.loop().now() < main->expires_at;
  const auto can_do_it = [&](const Announcement& leader) {
    return leader.can.Has(duty) &&
           (leader.scope.empty() || leader.scope == scope_ || duty == Duty::kRebalancing);
  };
  const bool left_undone = another_leads && !can_do_it(main->announced);
  const Lease* extra = FindIn(extra_, duty);
  if (extra != nullptr && !extra->held && !left_undone) {
    extra_.erase(duty);
    StateOf(duty).others_may_have_acted = true;
  } else if (extra == nullptr && left_undone && !stopping_) {
    Announce(*main_, duty, false);
    kube::LeaseSettings settings = install_;
    settings.name = LeaseNameFor(install_, duty);
    Duties only;
    only.Set(duty);
    extra_.try_emplace(duty, *this, settings, only);
  }
}

bool Coordinator::Consider(Duty duty, std::span<const Claim* const> claims) {
  Lease& lease = LeaseOf(duty);
  const kube::CacheState& view = claims_.StateOf("");
  if (std::exchange(lease.announcement.blind, view.forbidden) != view.forbidden)
    lease.election.Announce(EncodeAnnouncement(lease.announcement));
  // A broken watch shows no renewals, so a rival has expired only once a later one of ours is seen.
  const Instant now = client_.loop().now();
  const Claim* own = claims_.Find(install_.ns, lease.name);
  const bool renews = lease.held && !view.forbidden && own != nullptr && own->holder == identity_;
  Rivals rivals = FindRivals(
      claims,
      {install_, identity_, scope_, trusted_.names(), lease.name, StateOf(duty).leadership.leading},
      duty, renews ? own->renewed_at : now);
  bool overdue = false;
  if (const Instant due = rivals.changes_at; due != Instant::max()) {
    const Instant latest = due + 2 * install_.retry_period;
    overdue = now >= latest;
    if (!overdue) loop_.EnqueueAt(now < due ? due : latest);
  }
  if (rivals.untrusted) trusted_.Refresh();
  Decide(duty, std::move(rivals));
  return overdue ||
         (lease.held && !StateOf(duty).leadership.leading && (!view.health || !HasSeenOwn(lease)));
}

void Coordinator::Decide(Duty duty, Rivals rivals) {
  Lease& lease = LeaseOf(duty);
  DutyState& state = StateOf(duty);
  const bool acting = state.leadership.leading;
  NoteRival(duty, lease.held ? rivals.first : nullptr);
  if (rivals.first != nullptr) {
    StepDown(duty, true);
    if (rivals.precede_us || !lease.held) Announce(lease, duty, false);
    return;
  }
  if (acting && rivals.namespaces == state.leadership.yielded) return;
  if (!acting) {
    const kube::CacheState& view = claims_.StateOf("");
    if (stopping_ || (rivals.untrusted && !trusted_.known())) return;
    if (view.health || view.forbidden) Announce(lease, duty, true);
    if (!lease.held || !lease.announcement.does.Has(duty) || !(view.forbidden || HasSeenOwn(lease)))
      return;
  }
  for (const std::string& ns : rivals.namespaces) {
    LOG_IF(INFO, !state.leadership.yielded.contains(ns))
        << "yielding " << NameOf(duty) << " in " << ns
        << " to the install that serves only that namespace";
  }
  state.leadership = {true, std::exchange(state.others_may_have_acted, false),
                      std::move(rivals.namespaces)};
  on_change_(duty, state.leadership);
}

void Coordinator::NoteRival(Duty duty, const Claim* rival) {
  std::string lease = rival != nullptr ? rival->Title() : "";
  std::string& yields_to = StateOf(duty).yields_to;
  if (lease == yields_to) return;
  yields_to = std::move(lease);
  LOG_IF(WARNING, rival != nullptr) << "yielding " << NameOf(duty) << " to " << rival->holder
                                    << ", which holds the Lease " << yields_to;
}

void Coordinator::StepDown(Duty duty, bool handover) {
  DutyState& state = StateOf(duty);
  state.others_may_have_acted |= handover;
  if (!state.leadership.leading) return;
  state.leadership = {.handover = handover};
  on_change_(duty, state.leadership);
}

void Coordinator::OnElection(Lease& lease, Change change) {
  const bool was_held = std::exchange(lease.held, change != Change::kLost);
  // While another Lease lets us write, the guard would not stop the writes that are queued.
  const bool holds_another =
      (main_->held && &*main_ != &lease) || std::ranges::any_of(extra_, [&](const auto& each) {
        return each.second.held && &each.second != &lease;
      });
  for (const Duty duty : kDuties) {
    if (&LeaseOf(duty) == &lease) StepDown(duty, change == Change::kGained || holds_another);
  }
  // What the watch showed of the earlier announcement says nothing of what has happened since.
  if (was_held) {
    ++lease.announcement.serial;
    lease.election.Announce(EncodeAnnouncement(lease.announcement));
  }
  loop_.Enqueue();
}

void Coordinator::Announce(Lease& lease, Duty duty, bool does) {
  if (lease.announcement.does.Has(duty) == does) return;
  lease.announcement.does.Set(duty, does);
  ++lease.announcement.serial;
  lease.election.Announce(EncodeAnnouncement(lease.announcement));
}

bool Coordinator::HasSeenOwn(const Lease& lease) const {
  const Claim* seen = claims_.Find(install_.ns, lease.name);
  return seen != nullptr && seen->holder == identity_ && seen->announced == lease.announcement;
}

void Coordinator::Release(const std::function<void()>& on_done) {
  loop_.SetActive(false);
  relist_timer_.Cancel();
  if (!main_) return on_done();
  const auto remaining = std::make_shared<std::size_t>(1 + extra_.size());
  const auto on_released = [remaining, on_done] {
    if (--*remaining == 0) on_done();
  };
  for (auto& [duty, lease] : extra_) lease.election.Release(on_released);
  main_->election.Release(on_released);
}

}  // namespace ballast::controller
