#pragma once

// Nodes, and the other objects that decide where a pod can run.

#include <optional>
#include <string>

#include "api/node_slo.h"
#include "api/scheduling.h"
#include "kube/codec/object.h"
#include "kube/resource.h"

namespace ballast::kube {

struct NodeObject : Node {
  std::string uid;
  std::string version;
  std::string taints_json;  // As stored, so that a patch preserves the other taints.

  [[nodiscard]] bool Has(const Taint& taint) const;
};
[[nodiscard]] NodeObject DecodeNode(JsonView node);

struct NamespaceObject {
  std::string name;
  Labels labels;
};
[[nodiscard]] NamespaceObject DecodeNamespace(JsonView ns);

struct VolumeClaim {
  std::string name;
  std::string volume;  // Empty until it is bound.
};
[[nodiscard]] VolumeClaim DecodeVolumeClaim(JsonView claim);

struct PersistentVolume {
  std::string name;
  Result<std::optional<NodeAffinity>> affinity = std::optional<NodeAffinity>();
  bool one_node_at_a_time = false;
};
[[nodiscard]] PersistentVolume DecodePersistentVolume(JsonView volume);

inline const Resource kNodeSlos{"ballast.dev", "v1alpha1", "nodeslos"};

struct NodeSloObject : NodeSlo {
  StoredStatus stored;
  std::string problem;  // Why it could not be read, if it could not.
};
[[nodiscard]] NodeSloObject DecodeNodeSlo(JsonView slo);

}  // namespace ballast::kube
