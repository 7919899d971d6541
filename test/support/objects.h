// Builders of Kubernetes objects. Change what they give with With().
#pragma once

#include <chrono>
#include <string>

#include "test/support/json.h"

namespace ballast::test {

inline constexpr const char* kRbacVersion = "rbac.authorization.k8s.io/v1";
inline constexpr const char* kNativeKind = "HorizontalPodAutoscaler";
inline constexpr const char* kOwnKind = "Autoscaler";

// The time `ago` before now, as the API writes it.
[[nodiscard]] std::string TimeAgo(std::chrono::seconds ago = {});

// `ns` is the namespace, and empty for a cluster-scoped object.
[[nodiscard]] Json Object(const std::string& api_version, const std::string& kind,
                          const std::string& ns, const std::string& name);
[[nodiscard]] Json Namespace(const std::string& name);

// Binds a Role or ClusterRole to a service account.
[[nodiscard]] Json Binding(const Json& role, const std::string& ns, const std::string& account);

// Ready, with 8 cores and 32Gi.
[[nodiscard]] Json Node(const std::string& name, const std::string& zone);

// By default it requests one core and 1000Mi, so that ten millicores or 10Mi are one percent.
[[nodiscard]] Json Container(const std::string& name = "app", const std::string& cpu = "1",
                             const std::string& memory = "1000Mi");

// The status of a pod that started `age` ago, and became ready, or failed to, at once.
[[nodiscard]] Json RunningStatus(std::chrono::seconds age, bool ready = true);

// Has the label app=`app` and one Container(), and has been ready for an hour.
[[nodiscard]] Json Pod(const std::string& ns, const std::string& name, const std::string& app);

// `object`, controlled by `owner` as the server returned it.
[[nodiscard]] Json OwnedBy(const Json& owner, Json object);

// A Deployment, StatefulSet, ReplicaSet, ReplicationController or Widget that selects app=`name`,
// and whose status says that all replicas are there.
[[nodiscard]] Json Target(const std::string& kind, const std::string& ns, const std::string& name,
                          int replicas);

// Defines Widget, a custom resource with a scale subresource.
[[nodiscard]] Json WidgetDefinition();

// A metric's target.
[[nodiscard]] Json Utilization(int percent);
[[nodiscard]] Json AverageValue(const std::string& quantity);
[[nodiscard]] Json Value(const std::string& quantity);

[[nodiscard]] Json ResourceMetric(const std::string& resource, const Json& target);
[[nodiscard]] Json ContainerMetric(const std::string& container, const std::string& resource,
                                   const Json& target);
[[nodiscard]] Json PodsMetric(const std::string& name, const Json& target);
[[nodiscard]] Json ServiceMetric(const std::string& service, const std::string& name,
                                 const Json& target);
[[nodiscard]] Json ExternalMetric(const std::string& name, const Json& target);

// One direction of `behavior`, with a single policy and no stabilization window.
[[nodiscard]] Json Rules(const std::string& type, int value, std::chrono::seconds period);

// Of kNativeKind or kOwnKind, named as its `target`, for 1 to 100 replicas on one metric.
[[nodiscard]] Json Autoscaler(const std::string& kind, const Json& target,
                              const Json& metric = ResourceMetric("cpu", Utilization(50)));

// A merge patch that makes an HPA look as if the stock controller had just written its status.
[[nodiscard]] Json ForgedStockWrite();

// "True ValidMetricFound", say, or "" if the object has no such condition.
[[nodiscard]] std::string ConditionOf(const Json& object, const std::string& type);

}  // namespace ballast::test
