#pragma once

#include <string>

#include "test/support/files.h"
#include "test/support/objects.h"

namespace ballast::test {

enum class MetricSource { kCpu, kCustom, kExternal, kPrometheus };

// What a benchmark's cluster holds.
struct Shape {
  int workloads = 2000;
  int pods = 5;  // Of each workload.
  int namespaces = 40;
  int max_autoscalers = 1'000'000;  // Later workloads get no autoscaler.
  std::string autoscaler_kind = kNativeKind;
  std::string target_kind = "Deployment";
  MetricSource source = MetricSource::kCpu;
  bool set_based_selectors = false;
  int pod_settings = 6;         // Environment variables in each container, which set a pod's size.
  int sync_period_seconds = 0;  // In each Autoscaler's tuning, unless zero.

  [[nodiscard]] int autoscalers() const { return std::min(workloads, max_autoscalers); }

  [[nodiscard]] std::string NamespaceOf(int workload) const;
  [[nodiscard]] static std::string NameOf(int workload);
  [[nodiscard]] static std::string PodName(int workload, int pod);
  [[nodiscard]] static int NumberIn(const std::string& name);
};

// Each pod has the containers "app" and "proxy", which together request one core. Its autoscaler
// aims at half of that, or at this value of a metric named as the workload.
inline constexpr double kAppShare = 0.9;
inline constexpr double kTargetCores = 0.5;
inline constexpr int kTargetValue = 100;
inline constexpr const char* kTemplateHash = "6d4cf56db6";

// The series that holds the total load of the workload of this name.
[[nodiscard]] std::string LoadSeriesOf(const std::string& name);

// The etcd data of a cluster of that shape, made on first use and kept in the build folder.
[[nodiscard]] Path DataFor(const Shape& shape);

}  // namespace ballast::test
