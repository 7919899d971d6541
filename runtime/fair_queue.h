#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <unordered_map>

#include "api/labels.h"
#include "runtime/event_loop.h"

namespace ballast {

// Shares slots among tenants who do not trust each other.
//
// - Namespaces take turns. Within one, objects take turns, the longest waiting first.
// - Work that outlasts kSlotTime gives up its slot and goes on, up to kMaxLoad times the slots.
// - A namespace has no more under way than there are slots. Neither it nor an object may take more
//   than it leaves free, so there is room for a newcomer however long the others take.
// - Work that outlasted its patience last time goes in a small lane, under the same rules.
//
// It must outlive its tickets. Loop only.
class FairQueue {
  struct Lane;
  struct Namespace;
  struct Object;

 public:
  static constexpr std::chrono::seconds kSlotTime{1};
  static constexpr std::size_t kMaxLoad = 4;
  static constexpr std::chrono::minutes kOffenceMemory{10};

  struct Limits {
    std::size_t slots = 1;
    std::size_t offender_slots = 0;  // With none, nothing counts as an offence.
  };

  // Whose work it is.
  struct Flow {
    NameHash ns{};
    NameHash object{};
    NameHash work = object;  // Equal for each repeat of it.
    Duration patience = std::chrono::seconds{4};
  };

  // A place in the queue, and then a slot. Destroying it gives up either.
  class Ticket {
   public:
    // `on_turn` is called once the ticket holds a slot, and may destroy it.
    Ticket(FairQueue& queue, const Flow& flow, std::function<void()> on_turn);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() { Leave(); }

    // Among its namespace's tickets, it counts as made later by `handicap`, which may be negative.
    // Calling this again changes only that. It does nothing while the ticket holds a slot.
    void Wait(Duration handicap = {});
    // Like Wait, but takes a slot at once, with no call of `on_turn`, if it is next.
    [[nodiscard]] bool TryEnter(Duration handicap = {});
    void Leave();

    [[nodiscard]] bool holding() const { return holding_; }
    [[nodiscard]] Instant entered_at() const { return entered_at_; }

   private:
    friend class FairQueue;

    FairQueue& queue_;
    Flow flow_;
    std::function<void()> on_turn_;
    Instant made_at_;
    Instant entered_at_;
    Lane* lane_ = nullptr;  // These three are set while it waits or holds.
    Namespace* ns_ = nullptr;
    Object* object_ = nullptr;
    std::multimap<Instant, Ticket*>::iterator place_;
    std::list<Ticket*>::iterator slot_;
    bool holding_ = false;
    bool in_slot_ = false;
  };

  // Without `on_ready`, it admits tickets by itself. Otherwise that is called when AdmitNext may
  // succeed, so that the owner can spend a budget on it.
  FairQueue(EventLoop& loop, Limits limits, std::function<void()> on_ready = {});

  [[nodiscard]] bool CanAdmit() { return Next() != nullptr; }
  bool AdmitNext();

  [[nodiscard]] std::size_t waiting() const { return waiting_; }
  [[nodiscard]] std::size_t held() const { return lanes_[0].held + lanes_[1].held; }

 private:
  struct Object {
    std::multimap<Instant, Ticket*> waiting;
    std::multimap<Instant, Object*>::iterator turn;  // While any waits.
    Instant served_at = Instant::min();
    std::size_t held = 0;
  };
  struct Namespace {
    std::unordered_map<NameHash, Object> objects;
    std::multimap<Instant, Object*> turns;
    std::list<Namespace*>::iterator turn;  // While any waits.
    std::size_t held = 0;
  };
  struct Lane {
    std::size_t slots = 0;
    std::size_t max_held = 0;
    std::size_t held = 0;
    std::list<Ticket*> in_slots;  // Oldest first.
    std::unordered_map<NameHash, Namespace> namespaces;
    std::list<Namespace*> turns;
  };

  Ticket* Next();
  Ticket* NextIn(Lane& lane);
  void Grant(Ticket& ticket);
  void Unqueue(Ticket& ticket);
  void Release(Ticket& ticket);
  [[nodiscard]] bool HasOffended(const Flow& flow) const;

  EventLoop& loop_;
  std::array<Lane, 2> lanes_;  // The second is the offenders'.
  bool offenders_next_ = false;
  std::size_t waiting_ = 0;
  std::unordered_map<NameHash, Instant> offences_;
  Instant offences_pruned_at_;
  Timer timer_;
};

}  // namespace ballast
