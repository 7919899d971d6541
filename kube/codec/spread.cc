#include "kube/codec/spread.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "kube/codec/autoscaler_spec.h"
#include "kube/codec/object.h"

namespace ballast::kube {
namespace {

Result<Ok> DecodeSpreadSpec(JsonView from, SpreadSpec& spec) {
  for (const JsonView each : from["members"].Items()) {
    spec.members.push_back({each["name"].String(), each["group"].String(),
                            DecodeRef(each["targetRef"]), each["cluster"].String(),
                            each["weight"].Int().value_or(1)});
  }
  spec.min_groups = from["minGroups"].Int();
  spec.max_groups = from["maxGroups"].Int();
  if (!from["replicas"].Int()) return Error{"replicas is missing"};
  spec.replicas = *from["replicas"].Int();

  // In the order of the enumeration.
  constexpr auto kDivisions = std::to_array<std::string_view>(
      {"Even", "StaticWeight", "DynamicWeight", "Aggregated", "Duplicated"});
  const auto* division =
      std::ranges::find(kDivisions, from["division"] ? from["division"].Text() : "Even");
  if (division == kDivisions.end())
    return Error{'"' + from["division"].String() + "\" is not a division"};
  spec.division = static_cast<Division>(division - kDivisions.begin());

  Result<Selector> selector = DecodeSelector(from["selector"]);
  if (!selector) return Error{"selector: " + selector.error().message};
  if (selector->empty()) return Error{"selector must not be empty"};
  spec.selector = std::move(*selector);
  return ValidateSpread(spec);
}

}  // namespace

SpreadObject DecodeSpread(JsonView spread) {
  const JsonView metadata = spread["metadata"];
  SpreadObject object{
      .name = metadata["name"].String(),
      .created = ParseTimestamp(metadata["creationTimestamp"].Text()).value_or(Timestamp{}),
      .stored = DecodeStoredStatus(spread)};
  if (const Result<Ok> valid = DecodeSpreadSpec(spread["spec"], object.spec); !valid)
    object.problem = valid.error().message;
  for (const JsonView each : spread["status"]["members"].Items())
    object.last_counts[each["name"].String()] = std::max(each["replicas"].Int().value_or(0), 0);
  return object;
}

}  // namespace ballast::kube
