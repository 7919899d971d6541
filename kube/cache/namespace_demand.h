#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "api/text_map.h"
#include "runtime/event_loop.h"
#include "runtime/subscription.h"

namespace ballast::kube {

// The empty name stands for all namespaces.
using Namespaces = std::set<std::string, std::less<>>;

// Counts the users of one cache by namespace, so that nothing else is watched or read. Loop only.
class NamespaceDemand {
 public:
  // With more namespaces than this in use, one cluster-wide request is cheaper than one for each.
  static constexpr std::size_t kMaxNarrowScopes = 8;

  // `set_scopes` gets the namespaces in use if they are few, or else the empty name alone. It is
  // called from the loop, once for a whole batch of changes.
  NamespaceDemand(EventLoop& loop, std::function<void(const Namespaces&)> set_scopes)
      : timer_(loop, [this, set_scopes = std::move(set_scopes)] {
          std::erase_if(users_, [](const auto& each) { return each.second.expired(); });
          const bool wide = users_.size() > kMaxNarrowScopes || users_.contains("");
          set_scopes(wide ? Namespaces{""} : NamedInUse());
        }) {}

  [[nodiscard]] Subscription Acquire(std::string_view ns) {
    std::weak_ptr<void>& users = users_[std::string(ns)];
    if (!users.expired()) return users.lock();
    timer_.FireBy(timer_.loop().now());
    // Released with a delay, so that an object that is deleted and created again costs no relist.
    Subscription first =
        OnUnsubscribe([this] { timer_.FireBy(timer_.loop().now() + std::chrono::seconds{30}); });
    users = first;
    return first;
  }

  // Those that are acquired by name, however many they are.
  [[nodiscard]] Namespaces NamedInUse() const {
    Namespaces named;
    for (const auto& [ns, users] : users_) named.insert(ns);
    named.erase("");
    return named;
  }

 private:
  TextMap<std::weak_ptr<void>> users_;
  Timer timer_;
};

}  // namespace ballast::kube
