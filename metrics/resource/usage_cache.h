#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "kube/cache/namespace_demand.h"
#include "metrics/resource/usage_reader.h"
#include "metrics/timeout.h"

namespace ballast::metrics {

// The one owner of resource metrics, for the autoscaler and the rebalancer alike.
//
// metrics-server replaces all its readings at once. A probe of one pod shows when, and one bulk
// read then fetches them. If probes show no distinct scrapes, it reads once in each period. While a
// read of all namespaces is slow, each is also read alone, so that one cannot hold up the others.
// Loop only.
class UsageCache {
 public:
  struct Options {
    Duration period = std::chrono::seconds{15};
    std::string pod_selector;
    Duration timeout = kDefaultMetricsTimeout;
  };

  UsageCache(kube::Client& client, Options options)
      : client_(client), options_(std::move(options)) {}

  // Keeps a namespace's pods read, or all pods for the empty name.
  [[nodiscard]] Subscription Acquire(std::string_view ns) { return demand_.Acquire(ns); }
  // Keeps the nodes read, for one user at a time. `on_read` is called after failed reads too.
  [[nodiscard]] Subscription AcquireNodes(std::function<void()> on_read);

  // Both are pending until they are acquired.
  Loadable<Usage, MetricError> Pods(std::string_view ns) const;
  Loadable<Usage, MetricError> Nodes() const { return nodes_ ? nodes_->Get("") : Pending{}; }

  // Signals every read of pods, failed ones too, with its scope: empty for all namespaces.
  [[nodiscard]] const auto& reads() const { return reads_; }

  // Visits the reader of each list of pods, and of the nodes.
  void ForEachReader(const std::function<void(const UsageReader&)>& visit) const;

 private:
  void UpdateReaders();
  void JudgeWideRead();
  [[nodiscard]] const UsageReader* ReaderOf(std::string_view ns) const;
  void OnRead(std::string_view scope, bool changed);
  void ChooseProbe();
  void Probe();
  void OnProbe(const kube::JsonReply& reply);

  kube::Client& client_;
  EventLoop& loop_ = client_.loop();
  Options options_;
  UsageApi api_{client_};
  Signal<std::string_view> reads_;
  bool wide_ = false;   // All namespaces are read in one list.
  bool split_ = false;  // That is slow, or fails on something in it.
  UsageSnapshot pod_usage_;
  UsageSnapshot node_usage_;
  std::map<std::string, UsageReader, std::less<>> readers_;
  std::optional<UsageReader> nodes_;

  std::string probed_ns_;
  std::string probed_pod_;
  int early_probe_hits_ = 0;  // Probes in a row that saw a change sooner than a scrape can come.
  Instant probing_resumes_at_;
  kube::Call probe_call_;
  Timer probe_timer_{loop_, [this] { Probe(); }};
  Timer update_timer_{loop_, [this] { UpdateReaders(); }};
  kube::NamespaceDemand demand_{loop_, [this](const auto& scopes) {
                                  wide_ = scopes.contains("");
                                  UpdateReaders();
                                }};
};

}  // namespace ballast::metrics
