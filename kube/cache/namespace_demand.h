#pragma once

#include "kube/cache/informer.h"
#include "runtime/subscription.h"

namespace ballast::controller {

// Counts who needs one cache in which namespaces, so that nothing else is watched or read.
class NamespaceDemand {
 public:
  // `cover` is called from the loop, once for a whole batch of changes.
  explicit NamespaceDemand(std::function<void(const kube::Namespaces&)> cover)
      : timer_([this, cover = std::move(cover)] {
          kube::Namespaces namespaces;
          std::erase_if(needs_, [](const auto& need) { return need.second.expired(); });
          for (const auto& [ns, need] : needs_) namespaces.insert(ns);
          cover(namespaces);
        }) {}

  explicit NamespaceDemand(kube::WatchSet& watches)
      : NamespaceDemand([&watches](const kube::Namespaces& namespaces) {
          watches.SetNamespaces(namespaces);
        }) {}

  // The empty name is all namespaces.
  [[nodiscard]] Subscription Acquire(std::string_view ns) {
    std::weak_ptr<void>& need = needs_[std::string(ns)];
    if (!need.expired()) return need.lock();
    timer_.FireBy(SteadyNow());
    // With a delay, so that an object that is deleted and made again costs no relist.
    Subscription first =
        OnUnsubscribe([this] { timer_.FireBy(SteadyNow() + std::chrono::seconds{30}); });
    need = first;
    return first;
  }

 private:
  kube::TextMap<std::weak_ptr<void>> needs_;
  Timer timer_;
};

// A cache that holds only the namespaces in demand.
template <typename Record>
struct DemandedCache : kube::Cache<Record> {
  using kube::Cache<Record>::Cache;

  NamespaceDemand demand{this->watches};
};

}  // namespace ballast::controller
