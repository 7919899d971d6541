#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "controller/leadership/duty.h"
#include "encoding/json_view.h"
#include "kube/leader_election.h"

// What the Leases of all installs say, and what follows from that for one process. Pure.
namespace ballast::controller {

// The content of kube::kDutiesAnnotation.
struct Announcement {
  std::string scope;  // One namespace, or empty for all.
  Duties can;
  Duties does;
  std::int64_t serial = 0;  // Tells this announcement from the holder's earlier ones.
  bool blind = false;       // It may not read other Leases, and so will yield to nobody.

  bool operator==(const Announcement&) const = default;
};

[[nodiscard]] std::string EncodeAnnouncement(const Announcement& announcement);

// One Lease.
struct Claim {
  std::string name;
  std::string ns;
  std::string holder;  // Empty once it is released.
  Announcement announced;
  Instant renewed_at;
  Instant expires_at;

  [[nodiscard]] std::string Title() const { return ns + '/' + name; }
};

// An annotation that cannot be read claims nothing.
[[nodiscard]] Claim DecodeClaim(JsonView lease, const Now& now);

// This process, as it considers one duty.
struct Claimant {
  const kube::LeaseSettings& install;  // Its main Lease.
  std::string_view identity;
  std::string_view scope;
  // Only administrators can write Leases there. One elsewhere can claim only its own namespace.
  const kube::Namespaces& trusted;
  std::string_view lease;  // The one by which it would do the duty.
  bool acting = false;
};

// Who else does that duty.
struct Rivals {
  const Claim* first = nullptr;  // Of those who leave none of it to us.
  bool precede_us = false;       // If both have announced it, we are the one to withdraw.
  kube::Namespaces namespaces;   // Those that others serve alone.
  bool untrusted = false;        // Some claim was ignored for where its Lease is.
  Instant changes_at = Instant::max();
};

// `now` is how far the claims are known to be current.
[[nodiscard]] Rivals FindRivals(std::span<const Claim* const> claims, const Claimant& self,
                                Duty duty, Instant now);

// The Lease for a duty that the holder of an install's main Lease cannot do.
[[nodiscard]] std::string LeaseNameFor(const kube::LeaseSettings& install, Duty duty);

}  // namespace ballast::controller
