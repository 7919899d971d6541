#pragma once

#include "controller/autoscaler/builtin_hpa_detector.h"
#include "controller/autoscaler/reconciler.h"
#include "controller/autoscaler/shadow.h"

namespace ballast::controller {

// Keeps one Reconciler for each autoscaler that we act on, and passes events to them. Loop only.
class AutoscalerController final : public Controller {
 public:
  struct Options {
    recommender::Settings settings;
    std::string scope;  // One namespace, or empty for all.
    bool native = false;
    bool dry_run = false;
    int max_scale_writes = 16;
  };

  // `pod_mover` may be null. `availability` covers every cluster that has pods of a target.
  AutoscalerController(InputSources sources, const Signal<>& availability,
                       const PodMover* pod_mover, StatusQueue& statuses, Telemetry& telemetry,
                       const Options& options);
  ~AutoscalerController() override;

  void SetLeadership(Duty duty, const Leadership& leadership) override;
  void Stop() override { context_.stopping = true; }
  [[nodiscard]] PendingWrites pending_writes() const override {
    return {.scales = context_.scale_writes.held() > 0};
  }

  // Whether the first lists of autoscalers have ended, and so the other caches are acquired.
  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] bool standing_back() const { return builtin_.standing_back_anywhere(); }
  // By UID.
  [[nodiscard]] const auto& reconcilers() const { return reconcilers_; }

 private:
  [[nodiscard]] const kube::CacheState& StateOf(kube::AutoscalerKind kind) const;
  void OnObject(std::string_view ns, const kube::AutoscalerObject* before,
                const kube::AutoscalerObject* after);
  void OnAvailability();
  void NoteForeignWrite(Reconciler& reconciler, const kube::AutoscalerObject* before);
  void OnBuiltinChange(std::string_view ns);
  void UpdateActivity(Reconciler& reconciler) const;

  Options options_;
  cluster::ClusterCache& cluster_;
  ReconcilerContext context_;
  BuiltinHpaDetector builtin_;
  Shadow shadow_{context_};
  std::unordered_map<NameHash, Reconciler> reconcilers_;
  bool started_ = false;
  std::array<Leadership, kube::kAutoscalerKinds.size()> leadership_;  // By AutoscalerKind.
  Timer availability_timer_{cluster_.loop(), [this] { OnAvailability(); }};
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::controller
