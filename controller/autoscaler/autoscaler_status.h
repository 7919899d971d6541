#pragma once

#include "cluster/cluster_cache.h"
#include "controller/status_writer.h"

namespace ballast::controller {

// Brings one autoscaler's stored status into line with the one that its reconciler keeps.
class AutoscalerStatusWriter final : public StatusWriter {
 public:
  // `on_reply` follows each queued write, with an error if the operator should hear of it.
  AutoscalerStatusWriter(StatusQueue& queue, cluster::ClusterCache& cluster, std::string_view ns,
                         const kube::AutoscalerObject& object, const AutoscalerStatus& status,
                         std::function<void(const kube::ApiError*)> on_reply)
      : StatusWriter(queue, ns),
        cluster_(cluster),
        ns_(ns),
        object_(object),
        status_(status),
        on_reply_(std::move(on_reply)) {}

  // The status now reports a rescale. It is written as it stands, even if a later reconcile comes
  // first.
  void NoteRescale() {
    if (!rescale_status_) rescale_status_ = std::make_unique<AutoscalerStatus>(status_);
  }

  // The next write is urgent even if no figure differs, since the figures now mean something else.
  void NoteSpecChange() {
    Withdraw();
    spec_changed_ = true;
    rescale_status_.reset();
  }

  // Makes a write due, and goes with each until one succeeds.
  void SaveForecastModel(std::string model) {
    unsaved_model_ = std::make_shared<const std::string>(std::move(model));
  }

  // Drops everything that is unwritten or under way.
  void Reset();

  // What is stored, or is next to be. An intent builds on it.
  [[nodiscard]] const AutoscalerStatus& basis() const {
    return rescale_status_ ? *rescale_status_ : object_.status;
  }
  // Writes `intent` now, in the lane of scale writes. Only while not busy.
  void RecordIntent(const AutoscalerStatus& intent,
                    std::function<void(const kube::JsonReply&)> on_reply);

 private:
  std::optional<Difference> Compare() override;
  kube::Request TakePatch() override;
  void OnReply(const kube::JsonReply& reply) override;
  [[nodiscard]] kube::Request PatchTo(const AutoscalerStatus& status,
                                      const std::string* model) const;
  void NoteWrite(const kube::JsonReply& reply);

  cluster::ClusterCache& cluster_;
  std::string_view ns_;
  const kube::AutoscalerObject& object_;
  const AutoscalerStatus& status_;
  std::function<void(const kube::ApiError*)> on_reply_;
  std::unique_ptr<AutoscalerStatus> rescale_status_;
  std::shared_ptr<const std::string> unsaved_model_;
  std::shared_ptr<const std::string> sent_model_;
  bool spec_changed_ = false;
  bool sent_spec_change_ = false;
};

// How far the readings have moved, from 0 to 1; nothing if more than readings and messages differ.
[[nodiscard]] std::optional<double> DriftBetween(const AutoscalerStatus& stored,
                                                 const AutoscalerStatus& status);

}  // namespace ballast::controller
