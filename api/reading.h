#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/arithmetic.h"
#include "api/time.h"

namespace ballast {

// One measurement of one pod or series.
struct Sample {
  Milli value = 0;
  std::optional<Timestamp> at;
  Duration window{};
  bool partial = false;  // It lacks one of the pod's containers.

  bool operator==(const Sample&) const = default;
};

// Identifies a reading of a metric. It stays the same while the source returns the same data.
enum class ReadingId : std::uint64_t {};

// Why a metric's source gave no value.
struct MetricError {
  enum class Kind : std::uint8_t {
    kUnavailable,  // The request failed.
    kTimedOut,
    kForbidden,      // The server refused our identity.
    kNotConfigured,  // This process was given no server to ask.
    kInvalid,        // The query is not allowed, or its answer is not a usable value.
    kQueued,         // It waits in our own queue, which is no failure of the metric.
  };

  Kind kind = Kind::kUnavailable;
  std::string message;

  bool operator==(const MetricError&) const = default;
};

// One metric, as the recommender takes it.
struct Reading {
  std::optional<MetricError> failure;
  ReadingId id{};
  // For per-pod metrics: one entry for each of the workload's pods, in their order.
  std::vector<std::optional<Sample>> per_pod;
  // The series of an Object or External metric; for a Pods metric, those of unknown pods.
  std::vector<Sample> series;
};

}  // namespace ballast
