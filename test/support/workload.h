#pragma once

#include <string>
#include <vector>

#include "test/support/metrics_api.h"
#include "test/support/objects.h"

namespace ballast::test {

// A scale target, its autoscaler and its readings. No controller acts on the target, so its pods
// stay as they were made whatever the count: two pods at twice their target call for four replicas,
// and go on calling for four.
class Workload {
 public:
  // Creates `target` alone.
  Workload(ApiClient& api, MetricsApi& metrics, const Json& target);

  [[nodiscard]] const Json& target() const { return target_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& pods() const { return pods_; }

  // Adds pods, each a default Pod() changed by the merge patch.
  void AddPods(int count, const Json& patch = Json::object());

  // Publishes the same reading for every pod.
  void SetUsage(const ContainerUsage& usage);
  void SetLoad(double percent) { SetUsage({{"app", PercentOfRequest(percent)}}); }
  void SetPodsMetric(const std::string& metric, const std::string& value);

  // Creates an Autoscaler() whose spec is changed by the merge patch.
  void Autoscale(const std::string& kind, const Json& spec = Json::object());
  [[nodiscard]] const std::string& autoscaler_path() const { return autoscaler_path_; }

  // All of these ask the server.
  [[nodiscard]] int Replicas() const;
  void SetReplicas(int replicas);
  [[nodiscard]] Json Status() const;
  [[nodiscard]] std::string Condition(const std::string& type) const;
  [[nodiscard]] std::string ConditionMessage(const std::string& type) const;

  // The autoscaler's events, a line each: "Normal SuccessfulRescale New size: 4; ...".
  [[nodiscard]] std::string Events() const;

 private:
  ApiClient& api_;
  MetricsApi& metrics_;
  Json target_;
  std::string ns_;
  std::string name_;
  std::vector<std::string> pods_;
  std::string autoscaler_path_;
};

// Spec patches for Workload::Autoscale.
[[nodiscard]] Json OnMetric(const Json& metric);
[[nodiscard]] Json WithBehavior(const std::string& direction, const Json& rules);

}  // namespace ballast::test
