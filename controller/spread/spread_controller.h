#pragma once

#include "controller/spread/spread_reconciler.h"

namespace ballast::controller {

// Keeps one SpreadReconciler for each Spread, and runs their passes in batches, which share the
// work of measuring a cluster. Loop only.
class Spreading {
 public:
  struct Options {
    rebalancer::SpreadOptions patience;
    rebalancer::ScoreWeights weights;
  };

  // An empty `scope` is all namespaces.
  Spreading(Cluster& cluster, const AutoscalerObjects& autoscalers, std::string scope,
            const Options& options);

  // A process that does not lead keeps its caches warm, but decides nothing.
  void SetLeading(bool leading);
  // Another process may have acted since we last led.
  void Reset();
  [[nodiscard]] bool writing() const;

 private:
  void OnSpread(std::string_view ns, const kube::SpreadObject* before,
                const kube::SpreadObject* after);
  void Wake(const kube::SpreadObject* spread);
  void WakeAll();
  void RunBatch();

  SpreadContext context_;
  std::string scope_;
  rebalancer::ScoreWeights weights_;
  std::map<const kube::SpreadObject*, SpreadReconciler> reconcilers_;
  std::set<const kube::SpreadObject*> due_;
  bool leading_ = false;
  kube::Timer batch_timer_{[this] { RunBatch(); }};
  kube::Timer period_timer_{[this] { WakeAll(); }};
  std::vector<Registration> registrations_;
};

}  // namespace ballast::controller
