#include "kube/codec/node.h"

#include <algorithm>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <utility>

#include "kube/codec/object.h"
#include "kube/codec/scheduling.h"

namespace ballast::kube {
namespace {

// Volumes from before node affinity existed name their zones in labels, joined by "__".
void AddZoneLabels(JsonView labels, std::optional<NodeAffinity>& affinity) {
  for (const char* key :
       {"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region"}) {
    const std::string zones = labels[key].String();
    if (zones.empty()) continue;
    Requirement requirement{key, Requirement::Operator::kIn, {}};
    boost::iter_split(requirement.values, zones, boost::first_finder("__"));
    std::ranges::sort(requirement.values);
    if (!affinity) affinity.emplace().terms.emplace_back();
    for (NodeSelectorTerm& term : affinity->terms) term.labels.push_back(requirement);
  }
}

std::optional<Thresholds> DecodeThresholds(JsonView percents) {
  if (!percents) return std::nullopt;
  return Thresholds{percents["cpu"].Real(), percents["memory"].Real()};
}

}  // namespace

bool NodeObject::Has(const Taint& taint) const {
  return std::ranges::any_of(taints, [&](const Taint& each) {
    return each.key == taint.key && each.effect == taint.effect;
  });
}

NodeObject DecodeNode(JsonView node) {
  const JsonView metadata = node["metadata"];
  const JsonView status = node["status"];
  NodeObject record{{.name = metadata["name"].String(),
                     .labels = DecodeLabels(metadata["labels"]),
                     .allocatable = DecodeResources(status["allocatable"]),
                     .unschedulable = node["spec"]["unschedulable"].IsTrue()},
                    metadata["uid"].String(),
                    metadata["resourceVersion"].String(),
                    node["spec"]["taints"].Dump()};
  if (const auto capacity = DecodeQuantity(status["capacity"]["memory"]))
    record.memory_capacity = capacity->ToMilli();
  for (const JsonView each : node["spec"]["taints"].Items()) {
    record.taints.push_back({each["key"].String(), each["value"].String(),
                             DecodeEffect(each["effect"]).value_or(Taint::Effect::kNoSchedule)});
  }
  for (const JsonView condition : status["conditions"].Items())
    record.ready |= condition["type"].Text() == "Ready" && condition["status"].Text() == "True";
  return record;
}

NamespaceObject DecodeNamespace(JsonView ns) {
  return {ns["metadata"]["name"].String(), DecodeLabels(ns["metadata"]["labels"])};
}

VolumeClaim DecodeVolumeClaim(JsonView claim) {
  return {claim["metadata"]["name"].String(), claim["spec"]["volumeName"].String()};
}

PersistentVolume DecodePersistentVolume(JsonView volume) {
  PersistentVolume record{.name = volume["metadata"]["name"].String(), .one_node_at_a_time = true};
  for (const JsonView mode : volume["spec"]["accessModes"].Items())
    record.one_node_at_a_time &= !mode.Text().ends_with("Many");
  if (const JsonView required = volume["spec"]["nodeAffinity"]["required"]) {
    Result<NodeAffinity> affinity = DecodeNodeAffinity(required);
    if (!affinity) return {record.name, affinity.error()};
    *record.affinity = std::move(*affinity);
  }
  AddZoneLabels(volume["metadata"]["labels"], *record.affinity);
  return record;
}

NodeSloObject DecodeNodeSlo(JsonView slo) {
  const JsonView spec = slo["spec"];
  const Result<Selector> selector = DecodeSelector(spec["nodeSelector"]);
  return {{slo["metadata"]["name"].String(),
           ParseTimestamp(slo["metadata"]["creationTimestamp"].Text()).value_or(Timestamp{}),
           selector ? *selector : Selector{},
           {DecodeThresholds(spec["thresholds"]), DecodeThresholds(spec["targetThresholds"]),
            spec["useDeviationThresholds"].IsTrue(), spec["memoryEvictThresholdPercent"].Int(),
            spec["memoryEvictLowerPercent"].Int()}},
          DecodeStoredStatus(slo),
          selector ? "" : "nodeSelector: " + selector.error().message};
}

}  // namespace ballast::kube
