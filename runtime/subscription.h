#pragma once

#include <functional>
#include <list>
#include <memory>
#include <utility>

namespace ballast {

// Keeps a listener registered, a cache in use or a request going, until its last copy is dropped.
using Subscription = std::shared_ptr<void>;

[[nodiscard]] Subscription OnUnsubscribe(auto undo) {
  static char not_null = 0;
  return {&not_null, [undo = std::move(undo)](void* /*unused*/) { undo(); }};
}

// A list of listeners. It must outlive their subscriptions, and a listener must not drop one while
// it is being called. Subscribing is const, since it changes nothing that the owner reports.
template <typename... Arguments>
class Signal {
 public:
  using Listener = std::function<void(Arguments...)>;

  [[nodiscard]] Subscription Subscribe(Listener listener) const {
    const auto position = listeners_.insert(listeners_.end(), std::move(listener));
    return OnUnsubscribe([this, position] { listeners_.erase(position); });
  }

  void Notify(Arguments... arguments) {
    for (const auto& listener : listeners_) listener(arguments...);
  }

 private:
  mutable std::list<Listener> listeners_;
};

}  // namespace ballast
