#include "kube/resource.h"

namespace ballast::kube {

using http::Escape;

std::string Resource::Path(std::string_view ns) const {
  std::string path = (group.empty() ? "/api/" : "/apis/" + Escape(group) + '/') + Escape(version);
  if (!ns.empty()) path += "/namespaces/" + Escape(ns);
  return path + '/' + Escape(plural);
}

std::string Resource::Path(std::string_view ns, std::string_view name) const {
  return Path(ns) + '/' + Escape(name);
}

}  // namespace ballast::kube
