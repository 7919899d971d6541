#include "controller/autoscaler/builtin_hpa_detector.h"

#include <glog/logging.h>

#include <algorithm>
#include <array>

namespace ballast::controller {
namespace {

constexpr int kQuietPeriods = 4;
constexpr int kMaxQuietFactor = 16;

}  // namespace

BuiltinHpaDetector::BuiltinHpaDetector(EventLoop& loop, Duration sync_period,
                                       std::function<void(std::string_view)> on_change)
    : loop_(loop),
      min_quiet_(kQuietPeriods * sync_period),
      max_quiet_(kMaxQuietFactor * min_quiet_),
      on_change_(std::move(on_change)) {}

bool BuiltinHpaDetector::NoteWrite(std::string_view ns, NameHash hpa, kube::ForeignWrite write,
                                   const Now& now) {
  const Namespace* known = FindIn(namespaces_, ns);
  // The write's time has whole seconds.
  const auto age = std::max<Timestamp::duration>(now.wall - write.at - std::chrono::seconds{1}, {});
  if (age >= OnWallClock(std::max(min_quiet_, known != nullptr ? known->quiet : Duration{})))
    return false;
  const Instant written = now.instant - age;
  const std::string name(ns);
  Namespace& state =
      namespaces_.try_emplace(name, loop_, [this, name] { OnTimer(name); }).first->second;
  if (!write.by_stock && !state.standing_back && state.written_once.insert(hpa).second) {
    state.timer.FireBy(written + max_quiet_);
    return false;
  }
  if (std::exchange(state.standing_back, true)) {
    state.timer.FireAt(std::max(state.timer.due(), written + state.quiet));
    return false;
  }
  state.quiet = std::clamp(2 * state.quiet, min_quiet_, max_quiet_);
  state.timer.FireAt(written + state.quiet);
  LOG(WARNING) << "standing back from native HPAs in " << (ns == kForAll ? "all namespaces" : ns)
               << ": another controller is writing their status. Switch the stock one off with "
                  "--controllers=*,-horizontal-pod-autoscaler-controller, or use Autoscalers";
  on_change_(ns);
  return true;
}

void BuiltinHpaDetector::OnTimer(const std::string& ns) {
  Namespace& state = namespaces_.at(ns);
  if (!std::exchange(state.standing_back, false)) {
    namespaces_.erase(ns);
    return;
  }
  state.timer.FireAfter(max_quiet_);
  LOG(INFO) << "acting on native HPAs in " << ns << ": the stock controller has been quiet for "
            << FormatDuration(state.quiet);
  on_change_(ns);
}

bool BuiltinHpaDetector::standing_back(std::string_view ns) const {
  return std::ranges::any_of(std::array{ns, kForAll}, [this](std::string_view each) {
    const Namespace* known = FindIn(namespaces_, each);
    return known != nullptr && known->standing_back;
  });
}

bool BuiltinHpaDetector::standing_back_anywhere() const {
  return std::ranges::any_of(namespaces_,
                             [](const auto& each) { return each.second.standing_back; });
}

}  // namespace ballast::controller
