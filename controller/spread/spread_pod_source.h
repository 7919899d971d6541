#pragma once

#include "controller/spread/member_client.h"

namespace ballast::controller {

// The members of the Spread that an autoscaler targets, whose pods it counts as one workload.
// Loop only.
class SpreadPool {
 public:
  struct Member {
    Target* target;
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

  SpreadPool(Cluster& home, std::string ns, std::string name, bool needs_usage,
             std::function<void()> wake);

  View Look();

  // The clusters in which usage is read for it.
  [[nodiscard]] const std::map<Cluster*, Registration>& clusters() const { return usage_needs_; }

 private:
  Cluster& home_;
  std::string ns_;
  std::string name_;
  bool needs_usage_;
  std::function<void()> wake_;
  Registration spreads_need_;
  std::list<MemberLink> links_;
  std::map<Cluster*, Registration> usage_needs_;
};

}  // namespace ballast::controller
