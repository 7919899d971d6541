#pragma once

#include "controller/autoscaler/builtin_hpa_detector.h"
#include "controller/autoscaler/reconciler.h"
#include "controller/autoscaler/shadow.h"

namespace ballast::controller {

// Keeps one Reconciler for each autoscaler that we act on, and tells them what concerns them.
// Loop only.
class AutoscalerController {
 public:
  struct Options {
    recommender::Settings settings;
    std::string scope;  // One namespace, or empty for all.
    bool native = false;
    bool dry_run = false;
    double status_refreshes_per_second = 5;
    int max_scale_writes = 16;
    // If set, autoscalers of other names claim their pods but have no passes.
    std::string only_name;
  };

  AutoscalerController(ClusterCache& cluster, Telemetry& telemetry,
                       const metrics::Prometheus& prometheus, const Options& options);

  // A process that does not lead keeps its caches warm, but decides nothing.
  void SetLeading(bool leading);
  // Another process may have acted since we last led.
  void Reset();

  // Begins no further step, but lets those under way end and be recorded.
  void StopDeciding() { context_.stopping = true; }

  // Whether the first lists of autoscalers are in, and so the other caches are in demand.
  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] bool standing_back() const { return stock_.standing_back(); }
  [[nodiscard]] AutoscalerObjects& objects() { return objects_; }
  [[nodiscard]] ReconcilerContext& context() { return context_; }

  // `visit(reconciler)`.
  void ForEach(const auto& visit) {
    for (auto& [object, reconciler] : reconcilers_) visit(reconciler);
  }

 private:
  void OnObject(kube::AutoscalerKind kind, std::string_view ns,
                const kube::AutoscalerObject* before, const kube::AutoscalerObject* after);
  void OnAvailability();
  void UpdateActivity(Reconciler& reconciler) const;
  void OnStockChange();

  Options options_;
  AutoscalerObjects objects_;
  Sources sources_;
  ReconcilerContext context_;
  BuiltinHpaDetector stock_;
  Shadow shadow_{context_, objects_};
  std::unordered_map<const kube::AutoscalerObject*, Reconciler> reconcilers_;
  bool started_ = false;
  bool leading_ = false;
  Timer availability_timer_{[this] { OnAvailability(); }};
  std::vector<Subscription> subscription_;
};

}  // namespace ballast::controller
