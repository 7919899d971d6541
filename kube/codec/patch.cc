#include "kube/codec/patch.h"

#include <nlohmann/json.hpp>

#include "encoding/json.h"
#include "kube/codec/pod.h"

namespace ballast::kube {

std::string EncodeScalePatch(std::string_view version, int replicas) {
  return Serialize(
      {{"metadata", {{"resourceVersion", version}}}, {"spec", {{"replicas", replicas}}}});
}

std::string EncodeSoftTaintPatch(const NodeObject& node, std::string_view key, bool present) {
  const nlohmann::json ours = {{"key", key}, {"effect", "PreferNoSchedule"}};
  nlohmann::json taints = nlohmann::json::array();
  for (const auto& each :
       nlohmann::json::parse(node.taints_json.empty() ? "[]" : node.taints_json)) {
    if (FieldOf(each, "key") != ours["key"] || FieldOf(each, "effect") != ours["effect"])
      taints.push_back(each);
  }
  if (present) taints.push_back(ours);
  return Serialize(
      {{"metadata", {{"resourceVersion", node.version}}}, {"spec", {{"taints", taints}}}});
}

std::string EncodeDeletionCostPatch(const Pod& pod, std::optional<std::int32_t> cost) {
  const nlohmann::json value = cost ? nlohmann::json(std::to_string(*cost)) : nlohmann::json();
  return Serialize({{"metadata",
                     {{"uid", pod.placement->uid},
                      {"annotations", {{kDeletionCost, value}, {kOwnDeletionCost, value}}}}}});
}

std::string EncodeEviction(std::string_view ns, const Pod& pod) {
  return Serialize({{"apiVersion", "policy/v1"},
                    {"kind", "Eviction"},
                    {"metadata", {{"name", pod.name}, {"namespace", ns}}},
                    {"deleteOptions", {{"preconditions", {{"uid", pod.placement->uid}}}}}});
}

}  // namespace ballast::kube
