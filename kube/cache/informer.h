#pragma once

#include <set>

#include "kube/cache/reflector.h"

namespace ballast::kube {

using Namespaces = std::set<std::string, std::less<>>;

// With more namespaces than this in use, one cluster-wide request is cheaper than one for each.
inline constexpr std::size_t kMaxNarrowScopes = 8;

// The scopes that cover `namespaces`: themselves if they are few, or else the one empty scope.
[[nodiscard]] inline Namespaces ScopesFor(const Namespaces& namespaces) {
  return namespaces.size() > kMaxNarrowScopes || namespaces.contains("") ? Namespaces{""}
                                                                         : namespaces;
}

// The reflectors that fill one sink for the namespaces in use. Loop only.
class WatchSet {
 public:
  WatchSet(Client& client, WatchSpec spec, ObjectSink& sink, std::function<void()> on_state)
      : client_(client), spec_(std::move(spec)), sink_(sink), on_state_(std::move(on_state)) {}

  // Watches these, and forgets the objects of the rest. The empty name is all namespaces.
  void SetNamespaces(const Namespaces& namespaces);

  // Lists everything again, as after a change in what the records hold.
  void Reload();

  // A namespace that is not covered is loading.
  [[nodiscard]] const CacheState& StateOf(std::string_view ns) const;

  // `visit(state)` for each scope.
  void ForEachState(const auto& visit) const {
    for (const auto& [scope, reflector] : reflectors_) visit(reflector.state());
  }

  [[nodiscard]] const Resource& resource() const { return spec_.resource; }

 private:
  Client& client_;
  WatchSpec spec_;
  ObjectSink& sink_;
  std::function<void()> on_state_;
  std::map<std::string, Reflector, std::less<>> reflectors_;
};

// A store and the watches that fill it.
template <typename Record>
struct Cache {
  Cache(Client& client, WatchSpec spec, typename Store<Record>::Decoder decode,
        typename Store<Record>::Observer on_change, std::function<void()> on_state)
      : store(std::move(decode), std::move(on_change)),
        watches(client, std::move(spec), store, std::move(on_state)) {}

  Store<Record> store;
  WatchSet watches;
};

}  // namespace ballast::kube
