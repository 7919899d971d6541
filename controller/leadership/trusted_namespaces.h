#pragma once

#include <functional>
#include <utility>

#include "kube/cache/namespace_demand.h"
#include "kube/client.h"

namespace ballast::controller {

// The namespaces whose Leases may claim work in others: the two that ballast uses by default, and
// those of the accounts that the ClusterRoleBinding "ballast" names. No tenant can add to them.
// Loop only.
class TrustedNamespaces {
 public:
  TrustedNamespaces(kube::Client& client, std::function<void()> on_answer)
      : client_(client), on_answer_(std::move(on_answer)) {}

  // Reads the binding, unless it has just done so. Call it on seeing a claim from elsewhere.
  void Refresh();

  [[nodiscard]] const kube::Namespaces& names() const { return names_; }
  // Whether the server has answered once, even with a refusal.
  [[nodiscard]] bool known() const { return known_; }

 private:
  void OnReply(const kube::JsonReply& reply);

  kube::Client& client_;
  std::function<void()> on_answer_;
  const kube::Namespaces defaults_ = {"kube-system", "ballast-system"};
  kube::Namespaces names_ = defaults_;
  bool known_ = false;
  kube::Call call_;
  Timer rest_timer_{client_.loop(), on_answer_};
};

}  // namespace ballast::controller
