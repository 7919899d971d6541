#pragma once

#include <span>
#include <vector>

#include "api/spread.h"
#include "spread/webster.h"

namespace ballast::spread {

// A member of a selected group.
struct Recipient {
  std::size_t group = 0;  // Groups are numbered in the order in which they win ties.
  int weight = 1;
  int held = 0;                // Its current share.
  int available = kUnlimited;  // The most that fit, counting those it holds.
  bool impaired = false;       // `available` is limited because pods could not run there.
  bool reachable = true;       // If false, it never gets more than `available`.
};

// Each recipient's part of `replicas`. What fits nowhere is assigned all the same, so the parts sum
// to `replicas` if any recipient is reachable, except under kDuplicated. Ties go to what is held,
// then to the earlier recipient.
[[nodiscard]] std::vector<int> Divide(Division division, int replicas,
                                      std::span<const Recipient> recipients);

}  // namespace ballast::spread
