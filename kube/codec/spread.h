#pragma once

#include <map>
#include <string>

#include "api/spread.h"
#include "kube/codec/object.h"
#include "kube/resource.h"

namespace ballast::kube {

inline const Resource kSpreads{"ballast.dev", "v1alpha1", "spreads"};

struct SpreadObject {
  std::string name;
  Timestamp created{};
  SpreadSpec spec;
  std::string problem;  // Why the spec cannot be acted on, if it cannot.
  StoredStatus stored;
  std::map<std::string, int> last_counts;  // Of the members by name, from the status.
};

[[nodiscard]] SpreadObject DecodeSpread(JsonView spread);

}  // namespace ballast::kube
