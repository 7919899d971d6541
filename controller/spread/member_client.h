#pragma once

#include "api/spread.h"
#include "cluster/scale_client.h"

namespace ballast::controller {

// Reaches one member of a Spread, in whichever cluster it is, and keeps its target and its pods in
// demand. Loop only.
class MemberClient {
 public:
  struct View {
    const kube::Scale* scale = nullptr;  // Valid until the loop's next turn.
    std::string_view reason;             // With neither this nor a scale, the answer is on its way.
    std::string problem;

    [[nodiscard]] bool loading() const { return scale == nullptr && reason.empty(); }
    // Whether the member may have pods that cannot be seen.
    [[nodiscard]] bool hidden() const { return scale == nullptr && reason != "TargetNotFound"; }
  };

  MemberClient(ClusterCache& home, std::string ns, SpreadMember member,
               std::function<void(ScaleClient::News)> on_news);
  MemberClient(const MemberClient&) = delete;
  MemberClient& operator=(const MemberClient&) = delete;

  // Gives a scale only from caches that are current. Another cluster is waited for only briefly.
  View Get();

  // The target has changed through a write of ours.
  void Forget() { kept_until_ = {}; }

  // Whether it is still worth waiting for first answers from its cluster.
  [[nodiscard]] bool worth_waiting() const;
  [[nodiscard]] const SpreadMember& member() const { return member_; }
  // Null until its cluster is known.
  [[nodiscard]] ScaleClient* target() { return target_ ? &*target_ : nullptr; }

 private:
  Result<Ok> Connect();
  ScaleClient::View GetTarget();
  [[nodiscard]] View Unreachable(const std::string& error) const;

  ClusterCache& home_;
  std::string ns_;
  SpreadMember member_;
  std::function<void(ScaleClient::News)> on_news_;
  std::optional<ScaleClient> target_;
  std::vector<Subscription> needs_;
  // Each look at a kind that cannot be watched is a request. Keeping the answer for a while lets
  // one pass see all members.
  ScaleClient::View kept_;
  kube::Scale kept_scale_;
  Instant kept_until_;
  Timer patience_timer_{[this] { on_news_(ScaleClient::News::kRebound); }};
};

}  // namespace ballast::controller
