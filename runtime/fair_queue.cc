#include "runtime/fair_queue.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace ballast {
namespace {

NameHash OffenceKey(const FairQueue::Flow& flow) {
  return NameHash{static_cast<std::uint64_t>(flow.ns) * 31 + static_cast<std::uint64_t>(flow.work)};
}

// An object's turn comes by its oldest ticket, but not before those who waited when it was served.
void QueueObject(auto& ns, auto& object) {
  object.turn =
      ns.turns.emplace(std::max(object.waiting.begin()->first, object.served_at), &object);
}

}  // namespace

FairQueue::Ticket::Ticket(FairQueue& queue, const Flow& flow, std::function<void()> on_turn)
    : queue_(queue), flow_(flow), on_turn_(std::move(on_turn)), made_at_(queue.loop_.now()) {}

void FairQueue::Ticket::Wait(Duration handicap) {
  const Instant place = made_at_ + handicap;
  if (holding_ || (lane_ != nullptr && place_->first == place)) return;
  if (lane_ == nullptr) {
    lane_ = &queue_.lanes_[queue_.HasOffended(flow_) ? 1 : 0];
    ns_ = &lane_->namespaces[flow_.ns];
    object_ = &ns_->objects[flow_.object];
    if (ns_->turns.empty()) ns_->turn = lane_->turns.insert(lane_->turns.end(), ns_);
    if (!object_->waiting.empty()) ns_->turns.erase(object_->turn);
    ++queue_.waiting_;
    queue_.timer_.FireBy({});
  } else {
    ns_->turns.erase(object_->turn);
    object_->waiting.erase(place_);
  }
  place_ = object_->waiting.emplace(place, this);
  QueueObject(*ns_, *object_);
}

bool FairQueue::Ticket::TryEnter(Duration handicap) {
  Wait(handicap);
  if (!holding_ && queue_.Next() == this) queue_.Grant(*this);
  return holding_;
}

void FairQueue::Ticket::Leave() {
  if (lane_ == nullptr) return;
  holding_ ? queue_.Release(*this) : queue_.Unqueue(*this);
  if (object_->held == 0 && object_->waiting.empty()) ns_->objects.erase(flow_.object);
  if (ns_->objects.empty()) lane_->namespaces.erase(flow_.ns);
  lane_ = nullptr;
}

FairQueue::FairQueue(EventLoop& loop, Limits limits, std::function<void()> on_ready)
    : loop_(loop),
      lanes_{{{limits.slots, kMaxLoad * limits.slots},
              {limits.offender_slots, limits.offender_slots}}},
      timer_(
          loop, on_ready ? std::move(on_ready) : [this] {
            // One at a time, since a turn may be a whole reconcile.
            if (AdmitNext()) timer_.FireBy(loop_.now());
          }) {}

bool FairQueue::AdmitNext() {
  Ticket* ticket = Next();
  if (ticket == nullptr) return false;
  Grant(*ticket);
  const std::function<void()> on_turn = ticket->on_turn_;
  on_turn();
  return true;
}

FairQueue::Ticket* FairQueue::Next() {
  if (waiting_ == 0) return nullptr;
  Ticket* ticket = NextIn(lanes_[offenders_next_ ? 1 : 0]);
  return ticket != nullptr ? ticket : NextIn(lanes_[offenders_next_ ? 0 : 1]);
}

// Only those that hold something are passed over, so the cost is bounded by the slots.
FairQueue::Ticket* FairQueue::NextIn(Lane& lane) {
  if (lane.turns.empty() || lane.held == lane.max_held) return nullptr;
  if (lane.in_slots.size() == lane.slots) {
    Ticket& oldest = *lane.in_slots.front();
    if (const Instant expiry = oldest.entered_at_ + kSlotTime; loop_.now() < expiry) {
      timer_.FireBy(expiry);
      return nullptr;
    }
    oldest.in_slot_ = false;
    lane.in_slots.pop_front();
  }
  const std::size_t share = std::min(lane.slots, lane.max_held - lane.held);
  for (const Namespace* ns : lane.turns) {
    if (ns->held >= share) continue;
    for (const auto& [turn, object] : ns->turns) {
      if (object->held < share - ns->held) return object->waiting.begin()->second;
    }
  }
  return nullptr;
}

void FairQueue::Grant(Ticket& ticket) {
  Lane& lane = *ticket.lane_;
  ticket.entered_at_ = ticket.object_->served_at = loop_.now();
  lane.turns.splice(lane.turns.end(), lane.turns, ticket.ns_->turn);
  Unqueue(ticket);
  ticket.holding_ = ticket.in_slot_ = true;
  ticket.slot_ = lane.in_slots.insert(lane.in_slots.end(), &ticket);
  ++lane.held;
  ++ticket.ns_->held;
  ++ticket.object_->held;
  offenders_next_ = &lane == lanes_.data();
}

void FairQueue::Unqueue(Ticket& ticket) {
  Namespace& ns = *ticket.ns_;
  Object& object = *ticket.object_;
  --waiting_;
  ns.turns.erase(object.turn);
  object.waiting.erase(ticket.place_);
  if (!object.waiting.empty()) QueueObject(ns, object);
  if (ns.turns.empty()) ticket.lane_->turns.erase(ns.turn);
}

void FairQueue::Release(Ticket& ticket) {
  if (ticket.in_slot_) ticket.lane_->in_slots.erase(ticket.slot_);
  ticket.holding_ = ticket.in_slot_ = false;
  --ticket.lane_->held;
  --ticket.ns_->held;
  --ticket.object_->held;
  if (waiting_ > 0) timer_.FireBy({});

  const Instant now = loop_.now();
  if (lanes_[1].slots > 0 && now - ticket.entered_at_ >= ticket.flow_.patience) {
    offences_[OffenceKey(ticket.flow_)] = now;
  } else {
    offences_.erase(OffenceKey(ticket.flow_));
  }
  if (now - offences_pruned_at_ < kOffenceMemory) return;
  offences_pruned_at_ = now;
  std::erase_if(offences_, [&](const auto& each) { return now - each.second >= kOffenceMemory; });
}

bool FairQueue::HasOffended(const Flow& flow) const {
  const auto found = offences_.find(OffenceKey(flow));
  return found != offences_.end() && loop_.now() - found->second < kOffenceMemory;
}

}  // namespace ballast
