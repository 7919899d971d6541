#include "controller/leadership/claims.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <tuple>

#include "encoding/json.h"

namespace ballast::controller {
namespace {

constexpr int kAnnouncementFormat = 1;
// A Lease is dated by the API server's clock as its holder knew that.
constexpr std::chrono::seconds kClockSlack{5};
// An install's own standbys get this long to take over before another install does.
constexpr std::chrono::seconds kStandbyLead{5};

nlohmann::json EncodeDuties(Duties duties) {
  nlohmann::json names = nlohmann::json::array();
  for (const Duty duty : kDuties) {
    if (duties.Has(duty)) names.push_back(NameOf(duty));
  }
  return names;
}

Duties DecodeDuties(JsonView names) {
  Duties duties;
  for (const JsonView name : names.Items()) {
    for (const Duty duty : kDuties) {
      if (name.Text() == NameOf(duty)) duties.Set(duty);
    }
  }
  return duties;
}

Instant EndOf(const Claim& claim, const kube::LeaseSettings& install, Duty duty) {
  const bool same_install = claim.ns == install.ns && (claim.name == install.name ||
                                                       claim.name == LeaseNameFor(install, duty));
  if (!same_install) return claim.expires_at + kStandbyLead;
  return claim.holder.empty() ? Instant::min() : claim.expires_at;
}

}  // namespace

std::string EncodeAnnouncement(const Announcement& announcement) {
  return Serialize({{"version", kAnnouncementFormat},
                    {"namespace", announcement.scope},
                    {"can", EncodeDuties(announcement.can)},
                    {"does", EncodeDuties(announcement.does)},
                    {"serial", announcement.serial},
                    {"blind", announcement.blind}});
}

Claim DecodeClaim(JsonView lease, const Now& now) {
  constexpr std::size_t kMaxTextLength = 320;
  const auto text = [](JsonView value) {
    return std::string(value.Text().substr(0, kMaxTextLength));
  };
  const JsonView metadata = lease["metadata"];
  const JsonView spec = lease["spec"];
  Claim claim{metadata["name"].String(), metadata["namespace"].String(),
              text(spec["holderIdentity"])};
  // It counts from when we see it, unless its own date shows that it is older.
  const Timestamp renewed = ParseTimestamp(spec["renewTime"].Text()).value_or(Timestamp{});
  const auto age =
      std::clamp<Timestamp::duration>(now.wall - renewed - kClockSlack, {}, std::chrono::days{2});
  claim.renewed_at = now.instant - age;
  claim.expires_at =
      claim.renewed_at + std::min<std::chrono::seconds>(
                             std::chrono::seconds{spec["leaseDurationSeconds"].Int().value_or(0)},
                             std::chrono::days{1});
  if (const auto duties =
          JsonDocument::Parse(metadata["annotations"][kube::kDutiesAnnotation].Text())) {
    const JsonView root = duties->root();
    claim.announced = {text(root["namespace"]), DecodeDuties(root["can"]),
                       DecodeDuties(root["does"]), root["serial"].Int64().value_or(0),
                       root["blind"].IsTrue()};
  }
  return claim;
}

Rivals FindRivals(std::span<const Claim* const> claims, const Claimant& self, Duty duty,
                  Instant now) {
  // Taints are on nodes, so two rebalancers would fight whatever their namespaces.
  const auto scope_of = [duty](std::string_view scope) {
    return duty == Duty::kRebalancing ? std::string_view() : scope;
  };
  const std::string_view ours = scope_of(self.scope);
  Rivals rivals;
  for (const Claim* claim : claims) {
    const bool is_our_lease = claim->ns == self.install.ns && claim->name == self.lease;
    if (is_our_lease || claim->holder == self.identity || !claim->announced.does.Has(duty))
      continue;
    const Instant end = EndOf(*claim, self.install, duty);
    const std::string_view theirs = scope_of(claim->announced.scope);
    if (end <= now || (!ours.empty() && !theirs.empty() && ours != theirs)) continue;
    if (theirs != claim->ns && claim->ns != self.install.ns && !self.trusted.contains(claim->ns)) {
      rivals.untrusted = true;
      continue;
    }
    rivals.changes_at = std::min(rivals.changes_at, end);
    if (ours.empty() && !theirs.empty()) {
      rivals.namespaces.emplace(theirs);
      continue;
    }
    // A later install for all namespaces leaves ours to us, if it sees and believes our Lease.
    const bool wider = theirs != ours;
    if (wider && self.acting && !claim->announced.blind &&
        (self.install.ns == ours || self.trusted.contains(self.install.ns)))
      continue;
    if (rivals.first == nullptr) rivals.first = claim;
    rivals.precede_us |=
        wider || std::pair<std::string_view, std::string_view>(claim->ns, claim->name) <
                     std::pair<std::string_view, std::string_view>(self.install.ns, self.lease);
  }
  return rivals;
}

std::string LeaseNameFor(const kube::LeaseSettings& install, Duty duty) {
  return fmt::format("{}-{}", install.name, NameOf(duty));
}

}  // namespace ballast::controller
