#pragma once

#include "controller/spread/spread_reconciler.h"

namespace ballast::controller {

// Keeps one SpreadReconciler for each Spread, and runs their passes in batches, which share the
// work of measuring a cluster. Loop only.
class SpreadController {
 public:
  struct Options {
    spread::SpreadOptions patience;
    scheduling::ScoreWeights weights;
  };

  // An empty `scope` is all namespaces.
  SpreadController(ClusterCache& cluster, const AutoscalerObjects& autoscalers, std::string scope,
                   const Options& options);

  // A process that does not lead keeps its caches warm, but decides nothing.
  void SetLeading(bool leading);
  // Another process may have acted since we last led.
  void Reset();
  [[nodiscard]] bool writing() const;

 private:
  void OnSpread(std::string_view ns, const kube::SpreadObject* before,
                const kube::SpreadObject* after);
  void Enqueue(const kube::SpreadObject* spread);
  void EnqueueAll();
  void RunBatch();

  SpreadContext context_;
  std::string scope_;
  scheduling::ScoreWeights weights_;
  std::map<const kube::SpreadObject*, SpreadReconciler> reconcilers_;
  std::set<const kube::SpreadObject*> due_;
  bool leading_ = false;
  Timer batch_timer_{[this] { RunBatch(); }};
  Timer period_timer_{[this] { EnqueueAll(); }};
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::controller
