#include "kube/cache/informer.h"

#include <algorithm>
#include <chrono>
#include <tuple>

namespace ballast::kube {
namespace {

// For a new watch to catch up with the one that it replaces.
constexpr std::chrono::seconds kOverlap{5};

}  // namespace

void InformerRegistry::ForEachState(
    const std::function<void(const InformerBase&, const CacheState&)>& visit) const {
  for (const InformerBase* informer : informers) {
    for (const auto& [scope, reflector] : informer->reflectors_)
      visit(*informer, informer->StateOf(scope));
  }
}

InformerBase::InformerBase(InformerRegistry& registry, WatchSpec spec, ObjectSink& sink)
    : registry_(registry),
      spec_(std::move(spec)),
      sink_(sink),
      handover_timer_(registry.client.loop(),
                      [this] {
                        if (!AllSynced()) return;
                        retiring_.clear();
                        sink_.SetOverlapping(false);
                      }),
      demand_(registry.client.loop(), [this](const Namespaces& scopes) { SetScopes(scopes); }) {
  registry.informers.push_back(this);
}

void InformerBase::SetScopes(const Namespaces& scopes) {
  // Once cluster-wide, it stays so while it has any user. Otherwise a number of namespaces near the
  // threshold would cause one relist after another.
  if (reflectors_.contains("") && !scopes.empty()) return;
  if (scopes.contains("")) {
    RetireAll();
  } else {
    const auto is_unused = [&](const auto& each) { return !scopes.contains(each.first); };
    for (const auto& each : reflectors_) {
      if (is_unused(each)) sink_.RemoveUnlisted(each.first, sink_.BeginList());
    }
    std::erase_if(reflectors_, is_unused);
    std::erase_if(retiring_, is_unused);
  }
  sink_.SetOverlapping(!retiring_.empty());
  for (const std::string& scope : scopes) {
    if (reflectors_.contains(scope)) continue;
    reflectors_.emplace(std::piecewise_construct, std::tie(scope),
                        std::forward_as_tuple(registry_.client, registry_.mode, spec_, scope, sink_,
                                              [this] { OnState(); }));
  }
  if (!retiring_.empty()) handover_timer_.FireAfter(kOverlap);
}

void InformerBase::RetireAll() {
  std::erase_if(reflectors_, [](const auto& each) { return !each.second.state().synced; });
  for (const auto& [scope, reflector] : reflectors_) retiring_.erase(scope);
  retiring_.merge(reflectors_);
}

bool InformerBase::AllSynced() const {
  return std::ranges::all_of(reflectors_,
                             [](const auto& each) { return each.second.state().synced; });
}

void InformerBase::OnState() {
  if (!retiring_.empty()) handover_timer_.FireAfter(kOverlap);
  registry_.on_state();
}

void InformerBase::Relist() {
  Namespaces scopes;
  for (const auto& [scope, reflector] : reflectors_) scopes.insert(scope);
  RetireAll();
  SetScopes(scopes);
}

const CacheState& InformerBase::LatestStateOf(std::string_view ns) const {
  static const CacheState pending;
  registry_.client.loop().CheckOnLoop();
  const Reflector* reflector = FindIn(reflectors_, std::string_view());
  if (reflector == nullptr) reflector = FindIn(reflectors_, ns);
  return reflector == nullptr ? pending : reflector->state();
}

const CacheState& InformerBase::StateOf(std::string_view ns) const {
  const CacheState& latest = LatestStateOf(ns);
  if (latest.synced) return latest;
  const Reflector* reflector = FindIn(retiring_, std::string_view());
  if (reflector == nullptr) reflector = FindIn(retiring_, ns);
  return reflector == nullptr ? latest : reflector->state();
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
