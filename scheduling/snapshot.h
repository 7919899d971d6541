#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/node.h"
#include "api/pod.h"
#include "api/scheduling.h"

namespace ballast::scheduling {

// The volume that a claim is bound to.
struct Volume {
  std::optional<NodeAffinity> affinity;  // Absent: any node can mount it.
};

struct NamespaceView {
  std::string_view name;
  const Labels* labels = nullptr;  // Null: unknown, so no namespace selector can be judged.
  std::vector<const Pod*> pods;    // Each has `identity` and `resources`.
  // By claim name. A pod with a claim that is missing here cannot be judged.
  const std::map<std::string, Volume, std::less<>>* volumes = nullptr;
};

// Every node and pod of one cluster. It owns none of them.
struct Snapshot {
  std::vector<const Node*> nodes;
  std::vector<NamespaceView> namespaces;
};

}  // namespace ballast::scheduling
