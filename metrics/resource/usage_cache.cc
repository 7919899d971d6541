#include "metrics/resource/usage_cache.h"

#include <glog/logging.h>

namespace ballast::metrics {
namespace {

constexpr std::chrono::milliseconds kProbeGap{500};
constexpr std::chrono::milliseconds kEarlyProbeHit{1800};
constexpr int kMaxEarlyProbeHits = 4;
constexpr int kPeriodsWithoutProbing = 8;

kube::Request ListRequest(const char* plural, std::string_view scope, std::string_view selector) {
  const kube::Resource resource = ResourceMetrics(plural);
  kube::Request request{.resource = resource.Name(), .path = resource.Path(scope)};
  kube::AddParameter(request.path, "labelSelector", selector);
  return request;
}

}  // namespace

UsageCache::UsageCache(kube::Client& client, Options options,
                       std::function<void(std::string_view scope)> on_read,
                       std::function<void()> on_nodes_read)
    : client_(client),
      options_(std::move(options)),
      on_read_(std::move(on_read)),
      on_nodes_read_(std::move(on_nodes_read)) {}

void UsageCache::SetNamespaces(const kube::Namespaces& namespaces) {
  const kube::Namespaces scopes = kube::ScopesFor(namespaces);
  std::erase_if(sources_, [&](const auto& each) { return !scopes.contains(each.first); });
  for (const std::string& scope : scopes) {
    sources_.try_emplace(scope, client_, ListRequest("pods", scope, options_.pod_selector),
                         options_.period, [this, scope](bool changed) { OnRead(scope, changed); });
  }
  if (ReaderOf(probed_ns_) == nullptr) ChooseProbe();
}

void UsageCache::CoverNodes(bool wanted) {
  if (!wanted) return nodes_.reset();
  if (nodes_) return;
  nodes_.emplace(client_, ListRequest("nodes", "", ""), options_.period,
                 [this](bool /*changed*/) { on_nodes_read_(); });
}

const UsageReader* UsageCache::ReaderOf(std::string_view ns) const {
  const UsageReader* wide = kube::FindIn(sources_, std::string_view());
  return wide != nullptr ? wide : kube::FindIn(sources_, ns);
}

std::optional<Instant> UsageCache::OldestRead() const {
  std::optional<Instant> oldest;
  for (const auto& [scope, source] : sources_)
    oldest = std::min(source.read_at(), oldest.value_or(Instant::max()));
  return oldest;
}

void UsageCache::OnRead(std::string_view scope, bool changed) {
  // A periodic read can see a scrape before the probe does, and then has to do the probe's job.
  if (changed && scope == (sources_.contains("") ? "" : probed_ns_)) {
    const Instant seen_at = ReaderOf(scope)->read_at();
    for (auto& [other, source] : sources_) {
      if (source.read_at() < seen_at - kProbeGap) source.Refresh();
    }
    if (nodes_ && nodes_->read_at() < seen_at - kProbeGap) nodes_->Refresh();
  }
  if (std::ranges::none_of(sources_, [](const auto& each) { return each.second.reading(); }) ||
      !probe_timer_.pending()) {
    ChooseProbe();
  }
  on_read_(scope);
}

void UsageCache::ChooseProbe() {
  probe_call_.reset();
  probe_timer_.Cancel();
  const UsageTable* latest = nullptr;
  for (const auto& [scope, source] : sources_) {
    if (!source.snapshot() || !source.error().empty()) continue;
    for (const auto& [ns, table] : *source.snapshot()) {
      if (latest != nullptr && table.latest_at() <= latest->latest_at()) continue;
      latest = &table;
      probed_ns_ = ns;
    }
  }
  if (latest == nullptr || !IsDnsSubdomain(latest->latest_name()) || !IsDnsLabel(probed_ns_))
    return;
  probed_pod_ = latest->latest_name();
  probe_timer_.FireAt(std::max(SteadyNow() + kProbeGap, probing_resumes_at_));
}

void UsageCache::Probe() {
  const kube::Resource pods = ResourceMetrics("pods");
  probe_call_ = client_.SendForJson({.lane = kube::Lane::kUsage,
                                     .resource = pods.Name(),
                                     .path = pods.Path(probed_ns_, probed_pod_),
                                     .timeout = std::chrono::seconds{5}},
                                    [this](const kube::JsonReply& reply) { OnProbe(reply); });
}

// Each way out but the first leaves it to the next read to choose a probe again.
void UsageCache::OnProbe(const kube::JsonReply& reply) {
  const UsageReader* source = ReaderOf(probed_ns_);
  const UsageTable* known =
      source->snapshot() ? kube::FindIn(*source->snapshot(), probed_ns_) : nullptr;
  const bool hasty = SteadyNow() - source->read_at() < kEarlyProbeHit;
  UsageTable seen;
  if (reply) seen.Add(*reply);
  if (reply && known != nullptr && !seen.IsNewerThan(*known)) {
    if (!hasty) early_probe_hits_ = 0;
    return probe_timer_.FireAfter(kProbeGap);
  }
  if (!reply && reply.error().code != kube::kNotFound) return;
  // One that fires at the first try, however long the read took, has told us nothing either.
  if (++early_probe_hits_ >= kMaxEarlyProbeHits) {
    VLOG(1) << "the metrics API shows no distinct scrapes, so it is read once in each period";
    early_probe_hits_ = 0;
    probing_resumes_at_ = SteadyNow() + kPeriodsWithoutProbing * options_.period;
  }
  for (auto& [scope, each] : sources_) each.Refresh();
  if (nodes_) nodes_->Refresh();
}

}  // namespace ballast::metrics
