#include "controller/autoscaler/builtin_hpa_detector.h"

#include <glog/logging.h>

namespace ballast::controller {
namespace {

constexpr int kQuietPeriods = 4;
constexpr int kMaxQuietFactor = 16;

}  // namespace

BuiltinHpaDetector::BuiltinHpaDetector(EventLoop& loop, Duration sync_period,
                                       std::function<void()> on_change)
    : min_quiet_(kQuietPeriods * sync_period),
      quiet_(min_quiet_),
      on_change_(std::move(on_change)),
      timer_(loop, [this] {
        resumed_at_ = timer_.loop().now();
        LOG(INFO) << "acting on native HPAs: the stock controller has been quiet for "
                  << FormatDuration(quiet_);
        on_change_();
      }) {}

bool BuiltinHpaDetector::NoteWrite(Timestamp at, const Now& now) {
  // The write's time has whole seconds.
  const auto age = std::max<Timestamp::duration>(now.wall - at - std::chrono::seconds{1}, {});
  if (age >= OnWallClock(quiet_)) return false;
  const Instant written = now.instant - age;
  if (standing_back()) {
    timer_.FireAt(std::max(timer_.due(), written + quiet_));
    return false;
  }
  const Duration longest = kMaxQuietFactor * min_quiet_;
  quiet_ =
      resumed_at_ && written - *resumed_at_ < longest ? std::min(2 * quiet_, longest) : min_quiet_;
  timer_.FireAt(written + quiet_);
  LOG(WARNING) << "standing back from native HPAs: kube-controller-manager is writing their "
                  "status. Switch its "
                  "controller off with --controllers=*,-horizontal-pod-autoscaler-controller, or "
                  "use Autoscalers";
  on_change_();
  return true;
}

}  // namespace ballast::controller
