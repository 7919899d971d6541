#include "kube/cache/informer.h"

namespace ballast::kube {

void WatchSet::SetNamespaces(const Namespaces& namespaces) {
  // Once wide, it stays wide while anything is needed, so that a number of namespaces near the line
  // cannot cause one relist after another.
  if (reflectors_.contains("") && !namespaces.empty()) return;
  const Namespaces scopes = ScopesFor(namespaces);
  std::erase_if(reflectors_, [&](const auto& each) {
    if (scopes.contains(each.first)) return false;
    if (!scopes.contains("")) sink_.RemoveUnlisted(each.first, sink_.BeginList());
    return true;
  });
  for (const std::string& scope : scopes) {
    reflectors_.try_emplace(scope, client_, spec_, scope, sink_, on_state_);
  }
}

void WatchSet::Reload() {
  Namespaces scopes;
  for (const auto& [scope, reflector] : reflectors_) scopes.insert(scope);
  reflectors_.clear();
  SetNamespaces(scopes);
}

const CacheState& WatchSet::StateOf(std::string_view ns) const {
  static const CacheState loading;
  const Reflector* reflector = FindIn(reflectors_, std::string_view());
  if (reflector == nullptr) reflector = FindIn(reflectors_, ns);
  return reflector == nullptr ? loading : reflector->state();
}

}  // namespace ballast::kube
