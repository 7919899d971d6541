#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/labels.h"
#include "api/selector.h"

namespace ballast::test {

struct Usage {
  double cores = 0;
  double mebibytes = 0;
};

// What a default Container() uses at `percent` of both its requests.
[[nodiscard]] inline Usage PercentOfRequest(double percent) {
  return {percent / 100, percent * 10};
}

using ContainerUsage = std::map<std::string, Usage>;

// The labels of a default Pod().
[[nodiscard]] inline Labels AppLabels(const std::string& app) { return Labels({{"app", app}}); }

// One scrape of metrics-server: readings that share a timestamp. They are kept as text, so that
// serving a hundred thousand of them takes little from the processes being measured.
class Scrape {
 public:
  void SetPod(const std::string& ns, const std::string& name, const Labels& labels,
              const ContainerUsage& containers);
  void RemovePod(const std::string& ns, const std::string& name);
  void SetNode(const std::string& name, const Labels& labels, Usage usage);
  void set_timestamp(std::string timestamp) { timestamp_ = std::move(timestamp); }

  // The body of the answer, or nothing if `name` has no reading. `resource` is "pods" or "nodes".
  // An empty `ns` means all namespaces, and an empty `name` a list.
  [[nodiscard]] std::optional<std::string> Answer(const std::string& resource,
                                                  const std::string& ns, const std::string& name,
                                                  const Selector& selector) const;

 private:
  struct Reading {
    Labels labels;
    std::string fields;  // The members of a JSON object, but for the timestamp.
  };
  using Table = std::map<std::string, Reading>;

  [[nodiscard]] std::vector<const Table*> Tables(bool nodes, const std::string& ns) const;

  std::string timestamp_;
  std::map<std::string, Table> pods_;
  Table nodes_;
};

}  // namespace ballast::test
