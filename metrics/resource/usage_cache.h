#pragma once

#include "kube/cache/informer.h"
#include "metrics/resource/usage_reader.h"

namespace ballast::metrics {

// The one owner of resource metrics, for the autoscaler and the rebalancer alike.
//
// metrics-server replaces all its readings at once. A probe of one pod shows when, and one bulk
// read then fetches them. Where the probe tells nothing, the period alone drives the reads. Loop
// only.
class UsageCache {
 public:
  struct Options {
    Duration period = std::chrono::seconds{15};
    std::string pod_selector;
  };

  // `on_read` follows every read of pods, failed ones too, with its scope: empty for all
  // namespaces.
  UsageCache(kube::Client& client, Options options,
             std::function<void(std::string_view scope)> on_read,
             std::function<void()> on_nodes_read);

  // Reads the pods of these namespaces. The empty name is all of them.
  void SetNamespaces(const kube::Namespaces& namespaces);
  void CoverNodes(bool wanted);

  // Null if the namespace, or the nodes, are not covered.
  [[nodiscard]] const UsageReader* ReaderOf(std::string_view ns) const;
  [[nodiscard]] const UsageReader* nodes() const { return nodes_ ? &*nodes_ : nullptr; }

  // When the oldest snapshot was read; nothing if none is wanted.
  [[nodiscard]] std::optional<Instant> OldestRead() const;

 private:
  void OnRead(std::string_view scope, bool changed);
  void ChooseProbe();
  void Probe();
  void OnProbe(const kube::JsonReply& reply);

  kube::Client& client_;
  Options options_;
  std::function<void(std::string_view)> on_read_;
  std::function<void()> on_nodes_read_;
  std::map<std::string, UsageReader, std::less<>> sources_;
  std::optional<UsageReader> nodes_;

  std::string probed_ns_;
  std::string probed_pod_;
  int early_probe_hits_ =
      0;  // In a row: probes that saw news sooner than any scrape could bring it.
  Instant probing_resumes_at_;
  kube::Call probe_call_;
  Timer probe_timer_{[this] { Probe(); }};
};

}  // namespace ballast::metrics
