#pragma once

#include "runtime/event_loop.h"

namespace ballast::controller {

// Tracks whether the stock controller is acting on native HPAs, from its writes of their status.
//
// It writes only when something changes, so silence does not prove that it has stopped. If it
// shows again soon after we resumed, we stand back for twice as long. Loop only.
class BuiltinHpaDetector {
 public:
  BuiltinHpaDetector(EventLoop& loop, Duration sync_period, std::function<void()> on_change);

  // Returns true if this write makes us stand back.
  bool NoteWrite(Timestamp at, const Now& now);

  [[nodiscard]] bool standing_back() const { return timer_.pending(); }

 private:
  Duration min_quiet_;
  Duration quiet_;
  std::optional<Instant> resumed_at_;
  std::function<void()> on_change_;
  Timer timer_;
};

}  // namespace ballast::controller
