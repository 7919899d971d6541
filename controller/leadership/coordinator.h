#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>

#include "controller/leadership/claims.h"
#include "controller/leadership/trusted_namespaces.h"
#include "kube/cache/informer.h"
#include "runtime/reconcile_loop.h"

namespace ballast::controller {

// Gives each duty to one process, among the replicas of an install and among installs.
//
// Replicas compete for the install's main Lease. A duty that its holder cannot do gets a Lease of
// its own. A process announces a duty on a Lease only if nobody else has, and begins once the watch
// of all Leases has shown it that announcement, and so every earlier one. Loop only.
class Coordinator {
 public:
  using OnChange = std::function<void(Duty, const Leadership&)>;

  // An empty `scope` is all namespaces.
  Coordinator(kube::InformerRegistry& registry, const Signal<>& availability,
              kube::LeaseSettings install, std::string scope, Duties can, OnChange on_change);

  // Whether it does any duty, and holds the Lease of each. It reads the clock.
  [[nodiscard]] bool MayWrite() const;
  [[nodiscard]] bool Does(Duty duty) const;
  // The Lease of the install to which it leaves that duty, or empty.
  [[nodiscard]] const std::string& YieldsTo(Duty duty) const { return StateOf(duty).yields_to; }

  // Takes up no further duty.
  void Stop() { stopping_ = true; }
  // Frees its Leases. Only for when no write is under way.
  void Release(const std::function<void()>& on_done);

 private:
  struct Lease {
    Lease(Coordinator& owner, const kube::LeaseSettings& settings, Duties can);

    std::string name;
    Announcement announcement;
    bool held = false;
    kube::LeaderElection election;
  };
  struct DutyState {
    Leadership leadership;
    bool others_may_have_acted = true;  // Since we last did.
    std::string yields_to;
  };

  void Reconcile();
  void ChooseLease(Duty duty);
  // Returns whether it needs a more recent view of the Leases.
  bool Consider(Duty duty, std::span<const Claim* const> claims);
  void Decide(Duty duty, Rivals rivals);
  void OnElection(Lease& lease, kube::LeaderElection::Change change);
  void StepDown(Duty duty, bool handover);
  void NoteRival(Duty duty, const Claim* rival);
  static void Announce(Lease& lease, Duty duty, bool does);
  [[nodiscard]] bool HasSeenOwn(const Lease& lease) const;
  [[nodiscard]] Lease& LeaseOf(Duty duty);
  [[nodiscard]] const Lease& LeaseOf(Duty duty) const;
  [[nodiscard]] DutyState& StateOf(Duty duty) { return duties_.at(static_cast<std::size_t>(duty)); }
  [[nodiscard]] const DutyState& StateOf(Duty duty) const {
    return duties_.at(static_cast<std::size_t>(duty));
  }

  kube::Client& client_;
  kube::LeaseSettings install_;
  std::string scope_;
  Duties can_;
  OnChange on_change_;
  std::string identity_ = kube::NewIdentity(client_.loop());
  ReconcileLoop loop_{client_.loop(), [this] { Reconcile(); }};
  kube::Informer<Claim> claims_;
  TrustedNamespaces trusted_{client_, [this] { loop_.Enqueue(); }};
  std::optional<Lease> main_;  // From when the other Leases have been asked for.
  std::map<Duty, Lease> extra_;
  std::array<DutyState, kDuties.size()> duties_;
  bool stopping_ = false;
  bool warned_of_rights_ = false;
  Timer relist_timer_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::controller
