#include "kube/cache/informer.h"

namespace ballast::kube {

void InformerRegistry::ForEachState(
    const std::function<void(const InformerBase&, const CacheState&)>& visit) const {
  for (const InformerBase* informer : informers) {
    for (const auto& [scope, reflector] : informer->reflectors_)
      visit(*informer, reflector.state());
  }
}

InformerBase::InformerBase(InformerRegistry& registry, WatchSpec spec, ObjectSink& sink)
    : registry_(registry),
      spec_(std::move(spec)),
      sink_(sink),
      demand_(registry.client.loop(), [this](const Namespaces& scopes) { SetScopes(scopes); }) {
  registry.informers.push_back(this);
}

void InformerBase::SetScopes(const Namespaces& scopes) {
  // Once cluster-wide, it stays so while it has any user. Otherwise a number of namespaces near the
  // threshold would cause one relist after another.
  if (reflectors_.contains("") && !scopes.empty()) return;
  std::erase_if(reflectors_, [&](const auto& each) {
    if (scopes.contains(each.first)) return false;
    if (!scopes.contains("")) sink_.RemoveUnlisted(each.first, sink_.BeginList());
    return true;
  });
  for (const std::string& scope : scopes) {
    reflectors_.try_emplace(scope, registry_.client, registry_.mode, spec_, scope, sink_,
                            registry_.on_state);
  }
}

void InformerBase::Relist() {
  Namespaces scopes;
  for (const auto& [scope, reflector] : reflectors_) scopes.insert(scope);
  reflectors_.clear();
  SetScopes(scopes);
}

const CacheState& InformerBase::StateOf(std::string_view ns) const {
  static const CacheState pending;
  registry_.client.loop().CheckOnLoop();
  const Reflector* reflector = FindIn(reflectors_, std::string_view());
  if (reflector == nullptr) reflector = FindIn(reflectors_, ns);
  return reflector == nullptr ? pending : reflector->state();
}

Loadable<Ok> HealthOf(std::initializer_list<const InformerBase*> informers, std::string_view ns) {
  Loadable<Ok> worst = Ok{};
  for (const InformerBase* informer : informers) {
    const Loadable<Ok>& health = informer->StateOf(ns).health;
    if (health.failed()) return health;
    if (health.pending()) worst = health;
  }
  return worst;
}

}  // namespace ballast::kube
