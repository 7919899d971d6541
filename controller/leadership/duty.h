#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kube/cache/namespace_demand.h"

namespace ballast::controller {

// Work that one process in the cluster does at a time, however many installs there are.
enum class Duty : std::uint8_t { kAutoscalers /* and Spreads */, kNativeHpas, kRebalancing };

inline constexpr std::array kDuties = {Duty::kAutoscalers, Duty::kNativeHpas, Duty::kRebalancing};

[[nodiscard]] inline std::string_view NameOf(Duty duty) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"autoscalers", "native-hpa", "rebalancer"});
  return kNames.at(static_cast<std::size_t>(duty));
}

class Duties {
 public:
  [[nodiscard]] bool Has(Duty duty) const { return bits_[static_cast<std::size_t>(duty)]; }
  void Set(Duty duty, bool has = true) { bits_[static_cast<std::size_t>(duty)] = has; }

  bool operator==(const Duties&) const = default;

 private:
  std::bitset<kDuties.size()> bits_;
};

// Whether this process does one duty.
struct Leadership {
  bool leading = false;
  // Another process may have done it just before `leading` became true, or may as it becomes false.
  // Otherwise our Lease has merely lapsed for a while, and what we remember still holds.
  bool handover = false;
  kube::Namespaces yielded;  // To installs that serve only that namespace.

  [[nodiscard]] bool Covers(std::string_view ns) const { return leading && !yielded.contains(ns); }
  // Whether the namespace passes to or from another process with this change.
  [[nodiscard]] bool ChangesHands(const Leadership& before, std::string_view ns) const {
    return Covers(ns) != before.Covers(ns) && (handover || leading == before.leading);
  }
};

}  // namespace ballast::controller
