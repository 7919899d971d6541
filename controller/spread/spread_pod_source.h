#pragma once

#include "controller/spread/member_client.h"

namespace ballast::controller {

// The members of the Spread that an autoscaler targets, whose pods it counts as one workload.
// Loop only.
class SpreadPodSource {
 public:
  struct Member {
    ScaleClient* target;
    const kube::Scale* scale;
  };

  // Valid until the loop's next turn.
  struct View {
    std::vector<Member> members;  // Those that can be seen.
    bool loading = false;
    bool partial = false;  // Others may have pods too.
    bool duplicated = false;
    std::string problem;
  };

  SpreadPodSource(ClusterCache& home, std::string ns, std::string name, bool needs_usage,
                  std::function<void()> enqueue);

  View Get();

  // The clusters in which usage is read for it.
  [[nodiscard]] const std::map<ClusterCache*, Subscription>& clusters() const {
    return usage_needs_;
  }

 private:
  ClusterCache& home_;
  std::string ns_;
  std::string name_;
  bool needs_usage_;
  std::function<void()> enqueue_;
  Subscription spreads_need_;
  std::list<MemberClient> links_;
  std::map<ClusterCache*, Subscription> usage_needs_;
};

}  // namespace ballast::controller
