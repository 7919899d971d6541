#include "controller/leadership/trusted_namespaces.h"

#include <chrono>

namespace ballast::controller {

void TrustedNamespaces::Refresh() {
  if (call_ || rest_timer_.pending()) return;
  const kube::Resource bindings{"rbac.authorization.k8s.io", "v1", "clusterrolebindings"};
  call_ = client_.SendForJson({.resource = bindings.Name(), .path = bindings.Path("", "ballast")},
                              [this](const kube::JsonReply& reply) { OnReply(reply); });
}

void TrustedNamespaces::OnReply(const kube::JsonReply& reply) {
  call_.reset();
  if (reply || reply.error().code == kube::kNotFound || reply.error().code == kube::kForbidden) {
    known_ = true;
    names_ = defaults_;
    for (const JsonView subject : (reply ? *reply : JsonView())["subjects"].Items())
      names_.insert(subject["namespace"].String());
  }
  rest_timer_.FireAfter(std::chrono::seconds{known_ ? 10 : 1});
  on_answer_();
}

}  // namespace ballast::controller
