#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace ballast {

// In the order of kMetricTypes.
enum class MetricType : std::uint8_t {
  kResource,
  kContainerResource,
  kPods,
  kObject,
  kExternal,
  kPrometheus,
  kUnknown
};

// Decoding, validation, status, events and `explain` all work from this row.
struct MetricTypeInfo {
  std::string_view name;   // The `type` of an entry in `spec.metrics`.
  std::string_view block;  // The field of that entry which holds the details.
  bool per_pod = false;
  // For a type that Kubernetes lacks: the required field of the block that says what is measured.
  std::string_view subject_field;
};

inline constexpr auto kMetricTypes = std::to_array<MetricTypeInfo>({
    {"Resource", "resource", true},
    {"ContainerResource", "containerResource", true},
    {"Pods", "pods", true},
    {"Object", "object"},
    {"External", "external"},
    {"Prometheus", "prometheus", false, "query"},
    {},
});
static_assert(kMetricTypes.size() == static_cast<std::size_t>(MetricType::kUnknown) + 1);

[[nodiscard]] constexpr const MetricTypeInfo& InfoOf(MetricType type) {
  return kMetricTypes[static_cast<std::size_t>(type)];
}

[[nodiscard]] constexpr MetricType MetricTypeNamed(std::string_view name) {
  const auto* found = std::find_if(kMetricTypes.begin(), kMetricTypes.end() - 1,
                                   [name](const auto& type) { return type.name == name; });
  return static_cast<MetricType>(found - kMetricTypes.begin());
}

}  // namespace ballast
