#include "test/support/scrape.h"

#include <fmt/format.h>

#include <cmath>

namespace ballast::test {
namespace {

std::string UsageText(Usage usage) {
  return fmt::format(R"("usage":{{"cpu":"{}n","memory":"{}Ki"}})", std::llround(usage.cores * 1e9),
                     std::llround(usage.mebibytes * 1024));
}

std::string CommonFields(const std::string& ns, const std::string& name, const Labels& labels) {
  std::vector<std::string> entries;
  for (const auto& [key, value] : labels.entries()) {
    entries.push_back(fmt::format(R"("{}":"{}")", key, value));
  }
  return fmt::format(R"("metadata":{{"name":"{}",{}"creationTimestamp":"2025-01-01T00:00:00Z",)"
                     R"("labels":{{{}}}}},"window":"1.012s")",
                     name, ns.empty() ? "" : fmt::format(R"("namespace":"{}",)", ns),
                     fmt::join(entries, ","));
}

}  // namespace

void Scrape::SetPod(const std::string& ns, const std::string& name, const Labels& labels,
                    const ContainerUsage& containers) {
  std::vector<std::string> entries;
  for (const auto& [container, usage] : containers) {
    entries.push_back(fmt::format(R"({{"name":"{}",{}}})", container, UsageText(usage)));
  }
  pods_[ns][name] = {labels, fmt::format(R"({},"containers":[{}])", CommonFields(ns, name, labels),
                                         fmt::join(entries, ","))};
}

void Scrape::RemovePod(const std::string& ns, const std::string& name) { pods_[ns].erase(name); }

void Scrape::SetNode(const std::string& name, const Labels& labels, Usage usage) {
  nodes_[name] = {labels, CommonFields("", name, labels) + "," + UsageText(usage)};
}

std::optional<std::string> Scrape::Answer(const std::string& resource, const std::string& ns,
                                          const std::string& name, const Selector& selector) const {
  const bool nodes = resource == "nodes";
  const std::vector<const Table*> tables = Tables(nodes, ns);
  const std::string ending = fmt::format(R"(,"timestamp":"{}"}})", timestamp_);
  std::string body = fmt::format(R"({{"apiVersion":"metrics.k8s.io/v1beta1","kind":"{}Metrics{}",)",
                                 nodes ? "Node" : "Pod", name.empty() ? "List" : "");
  if (!name.empty()) {
    if (tables.empty() || !tables[0]->contains(name)) return std::nullopt;
    return body + tables[0]->at(name).fields + ending;
  }
  body += R"("metadata":{},"items":[)";
  for (const Table* table : tables) {
    for (const auto& [item, reading] : *table) {
      if (!selector.Matches(reading.labels)) continue;
      body.append(body.back() == '[' ? "{" : ",{").append(reading.fields).append(ending);
    }
  }
  return body += "]}";
}

std::vector<const Scrape::Table*> Scrape::Tables(bool nodes, const std::string& ns) const {
  if (nodes) return {&nodes_};
  std::vector<const Table*> tables;
  for (const auto& [each, table] : pods_) {
    if (ns.empty() || ns == each) tables.push_back(&table);
  }
  return tables;
}

}  // namespace ballast::test
