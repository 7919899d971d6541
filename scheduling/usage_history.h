#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "api/arithmetic.h"
#include "api/labels.h"
#include "api/time.h"
#include "scheduling/load.h"

namespace ballast::scheduling {

struct Sample {
  Timestamp at{};
  Milli cpu = 0;
  Milli memory = 0;
};

struct WindowOptions {
  Duration length = std::chrono::minutes(5);
  // A longer gap, between two samples or since the last, breaks a series.
  Duration max_gap = std::chrono::seconds(90);
};

struct NodeUsage {
  Timestamp at{};  // Of the latest sample.
  Load latest;
  Load minimum;
  Load mean;
  Load peak;
  bool whole_window = false;  // Unbroken samples span the window.
};

struct PodUsage {
  Timestamp at{};
  Load latest;
  Load peak;  // Over at least the window, and at most twice that.
};

// Recent usage of nodes and pods. A sample that is negative, stale, far in the future or no newer
// than the last is dropped, so one scrape may be recorded any number of times. Not synchronized.
class UsageHistory {
 public:
  explicit UsageHistory(WindowOptions options) : options_(options) {}

  void RecordNode(std::string_view name, Sample sample, Timestamp now);
  void RecordPod(std::string_view ns, std::string_view name, Sample sample, Timestamp now);
  // Frees the series that have gone stale. Call it after each scrape.
  void Prune(Timestamp now);

  // Both give nothing without a fresh sample.
  [[nodiscard]] std::optional<NodeUsage> OfNode(std::string_view name, Timestamp now) const;
  [[nodiscard]] std::optional<PodUsage> OfPod(std::string_view ns, std::string_view name,
                                              Timestamp now) const;

 private:
  // Pods far outnumber nodes, so they keep the peaks of two periods instead of every point.
  struct PodSeries {
    Sample latest;
    Timestamp period_start{};
    Load peak;
    Load earlier_peak;
  };

  [[nodiscard]] bool IsFresh(Timestamp at, Timestamp now) const;
  [[nodiscard]] bool IsUsable(Sample sample, Timestamp now) const;

  WindowOptions options_;
  std::unordered_map<NameHash, std::vector<Sample>> nodes_;  // Oldest first, never empty.
  std::unordered_map<NameHash, PodSeries> pods_;
};

}  // namespace ballast::scheduling
