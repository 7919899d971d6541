#include "scheduling/usage_history.h"

namespace ballast::scheduling {
namespace {

// A sample is already old when it is read, so under a short window it may be older than `max_gap`.
Duration MaxSampleAge(const WindowOptions& options) {
  return std::max(options.max_gap, std::min(2 * options.max_gap, WindowOptions{}.max_gap));
}

bool IsGap(const WindowOptions& options, Sample last, Sample next) {
  return next.at - last.at > OnWallClock(options.max_gap);
}

Load LoadOf(Sample sample) {
  return {static_cast<double>(sample.cpu), static_cast<double>(sample.memory)};
}

}  // namespace

bool UsageHistory::IsFresh(Timestamp at, Timestamp now) const {
  const auto age = OnWallClock(MaxSampleAge(options_));
  return at >= now - age && at <= now + age;
}

bool UsageHistory::IsUsable(Sample sample, Timestamp now) const {
  return sample.cpu >= 0 && sample.memory >= 0 && IsFresh(sample.at, now);
}

void UsageHistory::RecordNode(std::string_view name, Sample sample, Timestamp now) {
  if (!IsUsable(sample, now)) return;
  std::vector<Sample>& series = nodes_[HashName(name)];
  if (!series.empty() && sample.at <= series.back().at) return;
  if (!series.empty() && IsGap(options_, series.back(), sample)) series.clear();
  series.push_back(sample);
  // One sample at or before the window's start stays, as proof that the window is covered.
  while (series.size() > 2 && sample.at - series[1].at >= options_.length) {
    series.erase(series.begin());
  }
}

void UsageHistory::RecordPod(std::string_view ns, std::string_view name, Sample sample,
                             Timestamp now) {
  if (!IsUsable(sample, now)) return;
  const auto [entry, added] = pods_.try_emplace(HashLabel(ns, name));
  PodSeries& series = entry->second;
  if (!added && sample.at <= series.latest.at) return;
  if (added || IsGap(options_, series.latest, sample)) series = {.period_start = sample.at};
  if (sample.at - series.period_start >= options_.length) {
    series = {.period_start = sample.at, .earlier_peak = series.peak};
  }
  series.latest = sample;
  series.peak = Max(series.peak, LoadOf(sample));
}

void UsageHistory::Prune(Timestamp now) {
  // A series that is stale by the clock can still be continued by a sample that is on its way.
  const Timestamp oldest = now - OnWallClock(MaxSampleAge(options_) + options_.max_gap);
  std::erase_if(nodes_, [&](const auto& entry) { return entry.second.back().at < oldest; });
  std::erase_if(pods_, [&](const auto& entry) { return entry.second.latest.at < oldest; });
}

std::optional<NodeUsage> UsageHistory::OfNode(std::string_view name, Timestamp now) const {
  const auto found = nodes_.find(HashName(name));
  if (found == nodes_.end() || !IsFresh(found->second.back().at, now)) return std::nullopt;
  const std::vector<Sample>& series = found->second;
  const Load latest = LoadOf(series.back());
  NodeUsage usage{.at = series.back().at, .latest = latest, .minimum = latest};
  Load sum;
  for (const Sample& sample : series) {
    usage.minimum = Min(usage.minimum, LoadOf(sample));
    usage.peak = Max(usage.peak, LoadOf(sample));
    sum += LoadOf(sample);
  }
  usage.mean = sum / static_cast<double>(series.size());
  usage.whole_window = usage.at - series.front().at >= options_.length;
  return usage;
}

std::optional<PodUsage> UsageHistory::OfPod(std::string_view ns, std::string_view name,
                                            Timestamp now) const {
  const auto found = pods_.find(HashLabel(ns, name));
  if (found == pods_.end() || !IsFresh(found->second.latest.at, now)) return std::nullopt;
  const PodSeries& series = found->second;
  return PodUsage{series.latest.at, LoadOf(series.latest), Max(series.peak, series.earlier_peak)};
}

}  // namespace ballast::scheduling
