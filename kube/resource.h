#pragma once

#include <string>
#include <string_view>

#include "http/url.h"

namespace ballast::kube {

// A kind of object as the REST API serves it.
struct Resource {
  std::string group;
  std::string version;
  std::string plural;

  // An empty namespace means all of them, or a kind that has none.
  [[nodiscard]] std::string Path(std::string_view ns) const;
  [[nodiscard]] std::string Path(std::string_view ns, std::string_view name) const;
  // Such as "deployments.apps".
  [[nodiscard]] std::string Name() const { return group.empty() ? plural : plural + '.' + group; }

  bool operator==(const Resource&) const = default;
};

}  // namespace ballast::kube
