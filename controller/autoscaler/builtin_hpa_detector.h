#pragma once

#include <string_view>
#include <unordered_set>

#include "api/labels.h"
#include "api/text_map.h"
#include "kube/codec/autoscaler.h"
#include "runtime/event_loop.h"

namespace ballast::controller {

// Tracks where the stock controller is acting on native HPAs, from its writes of their status. A
// tenant can forge those, so they count only for the namespace that they are in, unless that is
// kube-system.
//
// It writes only when something changes, so silence does not prove that it has stopped. If it
// shows again soon after we resumed, we stand back for twice as long. Loop only.
class BuiltinHpaDetector {
 public:
  static constexpr std::string_view kForAll = "kube-system";

  BuiltinHpaDetector(EventLoop& loop, Duration sync_period,
                     std::function<void(std::string_view ns)> on_change);

  // Returns true if this write makes us stand back. A writer that is not known to be stock may be a
  // person or a restore, so it counts only once it writes the status of the same HPA again.
  bool NoteWrite(std::string_view ns, NameHash hpa, kube::ForeignWrite write, const Now& now);

  [[nodiscard]] bool standing_back(std::string_view ns) const;
  [[nodiscard]] bool standing_back_anywhere() const;

 private:
  struct Namespace {
    Namespace(EventLoop& loop, std::function<void()> on_timer) : timer(loop, std::move(on_timer)) {}

    bool standing_back = false;
    Duration quiet{};
    std::unordered_set<NameHash> written_once;
    Timer timer;  // For resuming, and then for forgetting.
  };

  void OnTimer(const std::string& ns);

  EventLoop& loop_;
  Duration min_quiet_;
  Duration max_quiet_;
  std::function<void(std::string_view)> on_change_;
  TextMap<Namespace> namespaces_;
};

}  // namespace ballast::controller
