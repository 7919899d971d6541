#pragma once

#include "controller/interfaces.h"
#include "controller/spread/spread_reconciler.h"
#include "controller/telemetry.h"
#include "runtime/reconcile_loop.h"

namespace ballast::controller {

// Keeps one SpreadReconciler for each Spread, and runs them in batches, which share the work of
// measuring a cluster. Loop only.
class SpreadController final : public Controller {
 public:
  struct Options {
    spread::SpreadOptions planning;
    scheduling::ScoreWeights weights;
  };

  // An empty `scope` is all namespaces.
  SpreadController(cluster::ClusterSet& clusters, StatusQueue& statuses, Telemetry& telemetry,
                   std::string scope, const Options& options);
  ~SpreadController() override;

  void SetLeadership(Duty duty, const Leadership& leadership) override;
  void Stop() override;
  [[nodiscard]] PendingWrites pending_writes() const override;

 private:
  void OnSpread(std::string_view ns, const kube::SpreadObject* before,
                const kube::SpreadObject* after);
  void Enqueue(const kube::SpreadObject* spread);
  void EnqueueAll();
  void ReconcileBatch();

  SpreadContext context_;
  cluster::ClusterCache& cluster_ = context_.clusters.local();
  Telemetry& telemetry_;
  std::string scope_;
  scheduling::ScoreWeights weights_;
  std::map<const kube::SpreadObject*, SpreadReconciler> reconcilers_;
  std::set<const kube::SpreadObject*> due_;
  const kube::SpreadObject* last_reconciled_ = nullptr;  // Only to compare with.
  Leadership leadership_;
  bool stopping_ = false;
  ReconcileLoop loop_{cluster_.loop(), [this] { ReconcileBatch(); }};
  Timer resync_timer_{cluster_.loop(), [this] { EnqueueAll(); }};
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::controller
