#pragma once

#include <functional>
#include <list>
#include <memory>

namespace ballast {

// Undoes a registration when it is dropped.
using Subscription = std::shared_ptr<void>;

[[nodiscard]] inline Subscription OnUnsubscribe(std::function<void()> undo) {
  struct Undo {
    explicit Undo(std::function<void()> work) : run(std::move(work)) {}
    Undo(const Undo&) = delete;
    ~Undo() { run(); }

    std::function<void()> run;
  };
  return std::make_shared<Undo>(std::move(undo));
}

// Tells listeners of a change. It must outlive their registrations, and a listener must not drop
// one while it is being called.
template <typename... Arguments>
class Signal {
 public:
  [[nodiscard]] Subscription Subscribe(std::function<void(Arguments...)> listener) {
    const auto position = listeners_.insert(listeners_.end(), std::move(listener));
    return OnUnsubscribe([this, position] { listeners_.erase(position); });
  }

  void operator()(Arguments... arguments) const {
    for (const auto& listener : listeners_) listener(arguments...);
  }

 private:
  std::list<std::function<void(Arguments...)>> listeners_;
};

}  // namespace ballast
