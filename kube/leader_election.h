#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "kube/client.h"

namespace ballast::kube {

// Every Lease of ours has this label, and says in this annotation what its holder does.
inline constexpr const char* kLeaseLabel = "ballast.dev/lease";
inline constexpr const char* kDutiesAnnotation = "ballast.dev/duties";
inline const Resource kLeases{"coordination.k8s.io", "v1", "leases"};

// Unique to the process, and with its host's name.
[[nodiscard]] std::string NewIdentity(EventLoop& loop);

struct LeaseSettings {
  std::string ns;
  std::string name = "ballast";
  Duration duration = std::chrono::seconds{15};
  Duration renew_deadline = std::chrono::seconds{10};
  Duration retry_period = std::chrono::seconds{2};
};

// Competes for a Lease for as long as it lives. A process that loses the Lease becomes a standby
// again. Loop only.
class LeaderElection {
 public:
  enum class Change : std::uint8_t {
    kLost,
    kGained,
    kRegained,  // Nobody else has held it since we last did.
  };

  LeaderElection(Client& client, LeaseSettings settings, std::string identity,
                 std::function<void(Change)> on_change);

  // Sets kDutiesAnnotation: at once if the Lease is ours, and otherwise on taking it.
  void Announce(std::string duties);

  // Reads the clock, so that a process that was paused past its deadline knows at once.
  [[nodiscard]] bool IsLeader() const { return client_.loop().now() < leads_until_; }

  // Stops competing and frees the Lease, if it is ours. Only for when no write is under way.
  void Release(std::function<void()> on_done);

 private:
  struct Record {
    std::string version;  // Empty if there is no Lease.
    std::string holder;
    std::string acquired;
    std::string renewed;
    std::chrono::seconds duration{};
    int transitions = 0;
  };

  void Attempt();
  void OnRead(const JsonReply& reply);
  void Claim();
  void OnClaimed(const JsonReply& reply, Instant sent, bool was_ours);
  void Observe(JsonView lease);
  void Retry(const ApiError& error);
  [[nodiscard]] Request NewRequest(Method method) const;
  [[nodiscard]] Request WriteRequest(const Record& record) const;

  Client& client_;
  LeaseSettings settings_;
  std::function<void(Change)> on_change_;
  std::string identity_;
  std::string duties_;
  bool duties_unsent_ = false;
  Record record_;
  Instant record_changed_at_;  // By our own clock: the Lease's timestamps are another machine's.
  Instant leads_until_;
  bool must_read_ = true;
  bool has_led_ = false;
  std::string last_error_;
  Call call_;
  Timer attempt_timer_{client_.loop(), [this] { Attempt(); }};
  Timer deadline_timer_;  // Pending from when kGained or kRegained is reported until kLost is.
};

}  // namespace ballast::kube
