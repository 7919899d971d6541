#pragma once

#include <functional>
#include <initializer_list>
#include <list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "kube/cache/namespace_demand.h"
#include "kube/cache/reflector.h"

namespace ballast::kube {

class InformerBase;

// What the informers of one cluster share. Each adds itself for as long as it lives, so readiness
// and /metrics cover a new one with no further code.
struct InformerRegistry {
  Client& client;
  Reflector::Mode mode;
  std::function<void()> on_state;  // Called on each change of any informer's health.
  std::list<const InformerBase*> informers;

  // Visits each scope of each informer.
  void ForEachState(const std::function<void(const InformerBase&, const CacheState&)>& visit) const;
};

// The part of an Informer that does not depend on its records. Loop only.
class InformerBase {
 public:
  InformerBase(InformerRegistry& registry, WatchSpec spec, ObjectSink& sink);
  InformerBase(const InformerBase&) = delete;
  InformerBase& operator=(const InformerBase&) = delete;

  // Keeps a namespace in the cache, or all of them for the empty name.
  [[nodiscard]] Subscription Acquire(std::string_view ns) const { return demand_.Acquire(ns); }

  // Lists everything again, as after a change in what the records hold. The old watches serve
  // meanwhile, as they do while the cache widens to all namespaces.
  void Relist();

  // Pending for a namespace that nobody has acquired.
  [[nodiscard]] const CacheState& StateOf(std::string_view ns) const;
  // The same, but pending until the latest Relist has ended.
  [[nodiscard]] const CacheState& LatestStateOf(std::string_view ns) const;
  [[nodiscard]] const ObjectSink& sink() const { return sink_; }
  [[nodiscard]] const Resource& resource() const { return spec_.resource; }

  // False if we can work without it. It then does not count for readiness.
  bool required = true;

 protected:
  ~InformerBase() { registry_.informers.remove(this); }

 private:
  friend struct InformerRegistry;

  using Reflectors = std::multimap<std::string, Reflector, std::less<>>;  // By scope.

  void SetScopes(const Namespaces& scopes);
  void RetireAll();
  [[nodiscard]] bool AllSynced() const;
  void OnState();

  InformerRegistry& registry_;
  WatchSpec spec_;
  ObjectSink& sink_;
  Reflectors reflectors_;  // One for each scope.
  Reflectors retiring_;    // They serve until all of those have synced.
  Timer handover_timer_;
  mutable NamespaceDemand demand_;
};

// A cache of one resource, for the namespaces that are acquired. Through a const reference it can
// be read, acquired and subscribed to, but its records cannot be changed.
template <typename Record>
class Informer final : public Store<Record>, public InformerBase {
 public:
  Informer(InformerRegistry& registry, WatchSpec spec, typename Store<Record>::Decoder decode)
      : Store<Record>(std::move(decode)),
        InformerBase(registry, std::move(spec), static_cast<Store<Record>&>(*this)) {}
};

// The first failure among these, or else pending if any is.
Loadable<Ok> HealthOf(std::initializer_list<const InformerBase*> informers, std::string_view ns);

}  // namespace ballast::kube
