#include "test/support/objects.h"

#include <fmt/chrono.h>

#include <cctype>

namespace ballast::test {
namespace {

Json Metric(const std::string& type, const Json& source) {
  std::string field = type;
  field[0] = static_cast<char>(std::tolower(field[0]));
  return {{"type", type}, {field, source}};
}

Json NamedSource(const std::string& name, const Json& target) {
  return {{"metric", {{"name", name}}}, {"target", target}};
}

Json ReferenceTo(const Json& object) {
  return {{"apiVersion", object.at("apiVersion")},
          {"kind", object.at("kind")},
          {"name", At(object, "/metadata/name")}};
}

}  // namespace

std::string TimeAgo(std::chrono::seconds ago) {
  using std::chrono::system_clock;
  return fmt::format("{:%FT%TZ}", fmt::gmtime(system_clock::to_time_t(system_clock::now() - ago)));
}

Json Object(const std::string& api_version, const std::string& kind, const std::string& ns,
            const std::string& name) {
  Json object = {{"apiVersion", api_version}, {"kind", kind}, {"metadata", {{"name", name}}}};
  if (!ns.empty()) object["metadata"]["namespace"] = ns;
  return object;
}

Json Namespace(const std::string& name) { return Object("v1", "Namespace", "", name); }

Json Binding(const Json& role, const std::string& ns, const std::string& account) {
  const std::string kind = role.at("kind");
  const std::string name = At(role, "/metadata/name");
  return With(Object(kRbacVersion, kind + "Binding", role["metadata"].value("namespace", ""), name),
              {{"roleRef", {{"kind", kind}, {"name", name}}},
               {"subjects", {{{"kind", "ServiceAccount"}, {"namespace", ns}, {"name", account}}}}});
}

Json Node(const std::string& name, const std::string& zone) {
  Json node = Object("v1", "Node", "", name);
  node["metadata"]["labels"] = {{"kubernetes.io/hostname", name},
                                {"topology.kubernetes.io/zone", zone}};
  const Json capacity = {{"cpu", "8"}, {"memory", "32Gi"}, {"pods", "110"}};
  node["status"] = {{"capacity", capacity},
                    {"allocatable", capacity},
                    {"conditions", {{{"type", "Ready"}, {"status", "True"}}}}};
  return node;
}

Json Container(const std::string& name, const std::string& cpu, const std::string& memory) {
  return {{"name", name},
          {"image", "registry.invalid/" + name + ":1"},
          {"resources", {{"requests", {{"cpu", cpu}, {"memory", memory}}}}}};
}

Json RunningStatus(std::chrono::seconds age, bool ready) {
  const Json condition = {{"type", "Ready"},
                          {"status", ready ? "True" : "False"},
                          {"lastTransitionTime", TimeAgo(age)}};
  return {
      {"phase", "Running"}, {"startTime", TimeAgo(age)}, {"conditions", Json::array({condition})}};
}

Json Pod(const std::string& ns, const std::string& name, const std::string& app) {
  Json pod = Object("v1", "Pod", ns, name);
  pod["metadata"]["labels"]["app"] = app;
  pod["spec"] = {{"nodeName", "node-0"}, {"containers", Json::array({Container()})}};
  pod["status"] = RunningStatus(std::chrono::hours(1));
  return pod;
}

Json OwnedBy(const Json& owner, Json object) {
  object["metadata"]["ownerReferences"][0] =
      With(ReferenceTo(owner), {{"uid", At(owner, "/metadata/uid")}, {"controller", true}});
  return object;
}

Json Target(const std::string& kind, const std::string& ns, const std::string& name, int replicas) {
  Json target = Object("apps/v1", kind, ns, name);
  Json& spec = target["spec"];
  Json& status = target["status"];
  spec["replicas"] = status["replicas"] = replicas;
  if (kind == "Widget") {
    status["selector"] = "app=" + name;
    return With(target, "/apiVersion", "example.test/v1");
  }
  const Json labels = {{"app", name}};
  spec["template"]["metadata"]["labels"] = labels;
  spec["template"]["spec"]["containers"][0] = Container();
  status["readyReplicas"] = status["availableReplicas"] = replicas;
  if (kind == "Deployment" || kind == "StatefulSet") status["updatedReplicas"] = replicas;
  if (kind == "ReplicationController") {
    spec["selector"] = labels;
    return With(target, "/apiVersion", "v1");
  }
  spec["selector"]["matchLabels"] = labels;
  return target;
}

Json WidgetDefinition() {
  return Json::parse(R"({
    "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.example.test"},
    "spec": {
      "group": "example.test", "scope": "Namespaced",
      "names": {"kind": "Widget", "plural": "widgets"},
      "versions": [{
        "name": "v1", "served": true, "storage": true,
        "schema": {
          "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        "subresources": {
          "status": {},
          "scale": {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas",
                    "labelSelectorPath": ".status.selector"}}}]}})");
}

Json Utilization(int percent) { return {{"type", "Utilization"}, {"averageUtilization", percent}}; }

Json AverageValue(const std::string& quantity) {
  return {{"type", "AverageValue"}, {"averageValue", quantity}};
}

Json Value(const std::string& quantity) { return {{"type", "Value"}, {"value", quantity}}; }

Json ResourceMetric(const std::string& resource, const Json& target) {
  return Metric("Resource", {{"name", resource}, {"target", target}});
}

Json ContainerMetric(const std::string& container, const std::string& resource,
                     const Json& target) {
  return Metric("ContainerResource",
                {{"container", container}, {"name", resource}, {"target", target}});
}

Json PodsMetric(const std::string& name, const Json& target) {
  return Metric("Pods", NamedSource(name, target));
}

Json ServiceMetric(const std::string& service, const std::string& name, const Json& target) {
  return Metric("Object", With(NamedSource(name, target), "/describedObject",
                               ReferenceTo(Object("v1", "Service", "", service))));
}

Json ExternalMetric(const std::string& name, const Json& target) {
  return Metric("External", NamedSource(name, target));
}

Json Rules(const std::string& type, int value, std::chrono::seconds period) {
  return {{"stabilizationWindowSeconds", 0},
          {"policies", {{{"type", type}, {"value", value}, {"periodSeconds", period.count()}}}}};
}

Json Autoscaler(const std::string& kind, const Json& target, const Json& metric) {
  Json autoscaler = Object(kind == kNativeKind ? "autoscaling/v2" : "ballast.dev/v1alpha1", kind,
                           At(target, "/metadata/namespace"), At(target, "/metadata/name"));
  autoscaler["spec"] = {{"scaleTargetRef", ReferenceTo(target)},
                        {"minReplicas", 1},
                        {"maxReplicas", 100},
                        {"metrics", Json::array({metric})}};
  return autoscaler;
}

Json ForgedStockWrite() {
  const Json entry = {{"manager", "kube-controller-manager"},
                      {"operation", "Update"},
                      {"apiVersion", "autoscaling/v2"},
                      {"subresource", "status"},
                      {"time", TimeAgo()},
                      {"fieldsType", "FieldsV1"},
                      {"fieldsV1", {{"f:status", {{"f:desiredReplicas", Json::object()}}}}}};
  return With({}, "/metadata/managedFields", Json::array({entry}));
}

std::string ConditionOf(const Json& object, const std::string& type) {
  for (const Json& condition : At(object, "/status/conditions")) {
    if (condition.at("type") == type) {
      return condition.value("status", "") + " " + condition.value("reason", "");
    }
  }
  return "";
}

}  // namespace ballast::test
