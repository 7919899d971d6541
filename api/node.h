#pragma once

#include <string>
#include <vector>

#include "api/labels.h"
#include "api/pod.h"

namespace ballast {

struct Taint {
  enum class Effect : std::uint8_t { kNoSchedule, kPreferNoSchedule, kNoExecute };

  std::string key;
  std::string value;
  Effect effect = Effect::kNoSchedule;

  bool operator==(const Taint&) const = default;
};

struct Node {
  std::string name;
  Labels labels;
  std::vector<Taint> taints;
  ResourceList allocatable;   // In thousandths, "pods" too.
  Milli memory_capacity = 0;  // The memory-pressure thresholds are percentages of this.
  bool ready = false;
  bool unschedulable = false;
};

}  // namespace ballast
