#include "metrics/resource/usage_cache.h"

#include <glog/logging.h>

#include <algorithm>

namespace ballast::metrics {
namespace {

constexpr std::chrono::milliseconds kProbeGap{500};
constexpr std::chrono::milliseconds kEarlyProbeHit{1800};
constexpr int kMaxEarlyProbeHits = 4;
constexpr int kPeriodsWithoutProbing = 8;
constexpr std::size_t kManyNamespaces = 100;

}  // namespace

void UsageCache::UpdateReaders() {
  split_ &= wide_;
  const UsageReader* wide = FindIn(readers_, std::string_view());
  kube::Namespaces scopes = demand_.NamedInUse();
  if (wide_ && !split_) {
    // Those that are being read go on until the wide list has served once.
    const bool served = wide != nullptr && wide->has_read();
    std::erase_if(scopes, [&](const auto& ns) { return served || !readers_.contains(ns); });
  }
  if (wide_) scopes.insert("");
  for (const std::string& scope : scopes) {
    readers_.try_emplace(
        scope, client_, api_,
        UsageList{"pods", scope, options_.pod_selector, options_.period, options_.timeout},
        pod_usage_, [this, scope](bool changed) { OnRead(scope, changed); },
        [this, is_wide = scope.empty()] {
          if (is_wide && !std::exchange(split_, true)) UpdateReaders();
        });
  }
  // Likewise the wide list goes on until each of a few namespaces has been read alone.
  if (wide != nullptr && std::ranges::any_of(scopes, [this](const std::string& ns) {
        return readers_.at(ns).Get(ns).pending();
      }))
    scopes.insert("");
  std::erase_if(readers_, [&](const auto& each) { return !scopes.contains(each.first); });
  if (!scopes.contains(""))
    std::erase_if(pod_usage_, [&](const auto& each) { return !scopes.contains(each.first); });
  // The probe takes its version from a reader that has read.
  if (const UsageReader* probed = ReaderOf(probed_ns_); probed == nullptr || !probed->has_read())
    ChooseProbe();
}

void UsageCache::JudgeWideRead() {
  UsageReader& wide = readers_.at("");
  // If no namespace is slow alone, the list is slow for its size. Reading many would cost more.
  const bool for_its_size =
      split_ && pod_usage_.size() > kManyNamespaces &&
      std::ranges::all_of(readers_, [](const auto& each) {
        return each.first.empty() || (each.second.has_read() && !each.second.slow());
      });
  if (!wide.failing()) {
    const Duration enough = std::max<Duration>(UsageReader::kDefaultPatience, 2 * wide.took());
    wide.set_patience(for_its_size ? enough : std::min(enough, wide.patience()));
  }
  split_ = wide.slow() || wide.failing_inside();
  if (readers_.size() > 1 || split_) UpdateReaders();
}

Subscription UsageCache::AcquireNodes(std::function<void()> on_read) {
  CHECK(!nodes_);
  nodes_.emplace(client_, api_, UsageList{"nodes", "", "", options_.period, options_.timeout},
                 node_usage_, [on_read = std::move(on_read)](bool /*changed*/) { on_read(); });
  return OnUnsubscribe([this] {
    nodes_.reset();
    node_usage_.clear();
  });
}

Loadable<Usage, MetricError> UsageCache::Pods(std::string_view ns) const {
  const UsageReader* reader = ReaderOf(ns);
  return reader != nullptr ? reader->Get(ns) : Pending{};
}

// The namespace's own reader, unless only the wide one has readings to give.
const UsageReader* UsageCache::ReaderOf(std::string_view ns) const {
  const UsageReader* wide = FindIn(readers_, std::string_view());
  const UsageReader* own = FindIn(readers_, ns);
  return own == nullptr || (wide != nullptr && !own->Get(ns) && wide->Get(ns)) ? wide : own;
}

void UsageCache::ForEachReader(const std::function<void(const UsageReader&)>& visit) const {
  for (const auto& [scope, reader] : readers_) visit(reader);
  if (nodes_) visit(*nodes_);
}

void UsageCache::OnRead(std::string_view scope, bool changed) {
  // If a periodic read sees a scrape before the probe does, it refreshes the other readers.
  if (changed && (scope.empty() || scope == probed_ns_)) {
    const Instant seen_at = FindIn(readers_, scope)->read_at();
    for (auto& [other, reader] : readers_) {
      if (reader.read_at() < seen_at - kProbeGap) reader.Refresh();
    }
    if (nodes_ && nodes_->read_at() < seen_at - kProbeGap) nodes_->Refresh();
  }
  if (wide_ && scope.empty()) JudgeWideRead();
  if (!wide_ && readers_.contains("")) update_timer_.FireBy({});
  const auto is_about_to_end = [](const auto& each) {
    return each.second.reading() && !each.second.slow();
  };
  if (!probe_timer_.pending() || std::ranges::none_of(readers_, is_about_to_end)) ChooseProbe();
  reads_.Notify(scope);
}

void UsageCache::ChooseProbe() {
  probe_call_.reset();
  probe_timer_.Cancel();
  const UsageTable* latest = nullptr;
  std::pair<bool, Timestamp> best;
  for (const auto& [ns, table] : pod_usage_) {
    const UsageReader* reader = ReaderOf(ns);
    if (reader == nullptr || !reader->has_read() || reader->failing()) continue;
    // A probe in a slow namespace would be late for all.
    const std::pair rank(!reader->slow(), table.latest_at());
    if (latest != nullptr && rank <= best) continue;
    latest = &table;
    best = rank;
    probed_ns_ = ns;
  }
  if (latest == nullptr || !IsDnsSubdomain(latest->latest_name()) || !IsDnsLabel(probed_ns_))
    return;
  probed_pod_ = latest->latest_name();
  probe_timer_.FireAt(std::max(loop_.now() + kProbeGap, probing_resumes_at_));
}

void UsageCache::Probe() {
  const kube::Resource& pods = ReaderOf(probed_ns_)->resource();
  probe_call_ = client_.SendForJson({.lane = kube::Lane::kUsage,
                                     .resource = pods.Name(),
                                     .path = pods.Path(probed_ns_, probed_pod_),
                                     .timeout = options_.timeout,
                                     .idle_timeout = options_.timeout},
                                    [this](const kube::JsonReply& reply) { OnProbe(reply); });
}

// Unless the pod is unchanged, probing stops until the next read chooses a pod again.
void UsageCache::OnProbe(const kube::JsonReply& reply) {
  const UsageReader* reader = ReaderOf(probed_ns_);
  const UsageTable* known = FindIn(pod_usage_, probed_ns_);
  const bool early = loop_.now() - reader->read_at() < kEarlyProbeHit;
  UsageTable seen;
  if (reply) seen.Add(*reply);
  if (reply && known != nullptr && !seen.IsNewerThan(*known)) {
    if (!early) early_probe_hits_ = 0;
    return probe_timer_.FireAfter(kProbeGap);
  }
  if (!reply && reply.error().code != kube::kNotFound) return;
  // A probe that always sees a change says nothing about when scrapes happen.
  if (++early_probe_hits_ >= kMaxEarlyProbeHits) {
    VLOG(1) << "the metrics API shows no distinct scrapes, so it is read once in each period";
    early_probe_hits_ = 0;
    probing_resumes_at_ = loop_.now() + kPeriodsWithoutProbing * options_.period;
  }
  for (auto& [scope, each] : readers_) each.Refresh();
  if (nodes_) nodes_->Refresh();
}

}  // namespace ballast::metrics
